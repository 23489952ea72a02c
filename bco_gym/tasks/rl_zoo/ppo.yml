# PPO's settings for the RL benchmark, in the format of the RL Baselines3 Zoo.
bco_gym/Cycle-v0: &settings
  policy: MlpPolicy
  n_timesteps: 786432
  n_envs: 64
  n_steps: 64
  batch_size: 1024
  n_epochs: 6
  learning_rate: lin_3e-3
  # Regret is not discounted, so any other gamma would change the task.
  gamma: 1.0
  gae_lambda: 0.75
  normalize: true
  # Most of the 27 actions only add noise to the tilt, so exploration starts narrow.
  policy_kwargs: {net_arch: [64, 64], log_std_init: -1.8}
  env_kwargs: {running_info: false}
bco_gym/Repeat-v0:
  <<: *settings
  learning_rate: lin_1.5e-3
  gae_lambda: 0.6
bco_gym/Shifts-v0: *settings
bco_gym/Jam-v0: *settings
bco_gym/Rhythm-v0: *settings

# In these tasks a move pays many rounds later, so credit is passed further back.
bco_gym/Windup-v0: &delayed
  <<: *settings
  gae_lambda: 0.95
bco_gym/WarmUp-v0: *delayed
bco_gym/Lull-v0: *delayed

# Trial runs of PPO on Restart did best with these.
bco_gym/Restart-v0:
  <<: *delayed
  learning_rate: lin_5e-3
  normalize: {norm_obs: false}
  policy_kwargs: {net_arch: [64, 64], log_std_init: -1.5}
