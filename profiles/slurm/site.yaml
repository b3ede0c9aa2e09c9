# Fill in the first three. docs/settings.md describes every key.
cluster:
  account:
  cpu_partition:
  gpu_partition:
  # qos: normal
  # gpu_type: a100
  # gpus_per_node: 8
  # time_limit: 1440
  # scratch: /local/scratch
