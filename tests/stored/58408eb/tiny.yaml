corpora:
  train: {generated: {lines: 60, seed: 1}}
  dev: {generated: {lines: 6, seed: 2}}
  test: {generated: {lines: 8, seed: 3}}
held_out: [dev, test]
vocabulary: {size: 100}
seeds: [1, 2]
translator:
  network: {layers: {encoder: 1, decoder: 1}, width: 8, feed_forward: 8, heads: 2}
  training: &schedule {steps: 4, batch_tokens: 200, learning_rate: 0.01, validations: 1, precision: fp32}
language_model:
  network: {layers: {encoder: 1}, width: 8, feed_forward: 8, heads: 2}
  training: *schedule
distillation: {layer: 1}
decoding: {beam: 2}
cleaning: {max_tokens: 60}
multilingual:
  parallel: {en-qaa: train, en-qab: train}
  dev: {en-qaa: dev}
  dictionaries: {en-qaa: generated}
tables:
  zero_shot:
    test: {qaa-qab: test, qab-qaa: test}
    rows: {m-Transformer: {seeds: 1}, mRASP2: null, PBD-MT: null}
  ablation:
    direction: en-qaa
    train: train
    dev: dev
    test: test
    rows:
      Transformer: {tune: {network.dropout: [0.1, 0.3]}}
      Multi-300k: null
      CBBGCA: null
      PBD-MT w/o encoder loss: null
      PBD-MT w/o decoder loss: null
      Patient teacher: {like: PBD-MT, seeds: 1, study: {language_model: {training: {steps: 5}}}}
