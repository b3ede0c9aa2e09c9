corpora:
  train:
    generated:
      lines: 40
      seed: 1
  dev:
    generated:
      lines: 8
      seed: 2
  test:
    generated:
      lines: 12
      seed: 3
held_out:
- dev
- test
vocabulary:
  size: 80
translator:
  network:
    layers:
      encoder: 1
      decoder: 1
    width: 8
    feed_forward: 8
    heads: 2
    dropout: 0.0
  training:
    steps: 6
    batch_tokens: 200
    learning_rate: 0.01
    validations: 2
    precision: fp32
    optimiser: muon
    average: 2
language_model:
  network:
    layers:
      encoder: 1
    width: 8
    feed_forward: 8
    heads: 2
    dropout: 0.1
  training:
    steps: 6
    batch_tokens: 200
    learning_rate: 0.01
    validations: 2
    precision: fp32
distillation:
  layer: 1
  cache:
    entries: 2
decoding:
  beam: 2
tables:
  ablation:
    direction: en-qaa
    train: train
    dev: dev
    test: test
    rows:
      PBD-MT w/o encoder loss: null
      PBD-MT w/o decoder loss: null
