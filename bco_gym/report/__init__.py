"""What all pages and terminal summaries share."""
