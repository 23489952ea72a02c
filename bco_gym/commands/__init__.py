"""Each command in one file or folder, with its options, steps, result, summary and page.

`options`, `function` and `stored` are what they share.
"""

COMMANDS = {
    "stress": "Search for attacks on one learner, give a verdict and write a report.",
    "run": "Play one learner against one adversary.",
    "train": "Train an adversary or a learner, and save it.",
    "compare": "Rank learners against adversaries over a grid of problems.",
    "growth": "Fit how learners' worst-case regret grows with T, d, G, μ or δ.",
    "harden": "Search a learner's options for the lowest worst-case regret.",
    "tail": "Estimate P(regret > x) far into the tail.",
    "reproduce": "Check the paper's claims one by one.",
    "replay": "Play a stored run's episode again, as a table or a picture.",
    "render": "Make a folder's report again.",
    "bound": "Print the bounds for a problem.",
    "list": "List learners, adversaries, domains and losses, with their options.",
}
