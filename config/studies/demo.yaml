description: English into an invented language, generated from a grammar. It needs no network.

corpora:
  village_train: {generated: {lines: 8000, seed: 1}}
  village_dev: {generated: {lines: 200, seed: 2}}
  village_test: {generated: {lines: 400, seed: 3}}

held_out: [village_dev, village_test]

vocabulary: {size: 320}

translator:
  network: {layers: {encoder: 2, decoder: 2}, width: 64, feed_forward: 128, heads: 4, dropout: 0.0}
  training: {steps: 350, batch_tokens: 640, optimiser: muon, learning_rate: 1.0e-2, warmup: 30, validations: 5}

language_model:
  network: {layers: {encoder: 2}, width: 64, feed_forward: 128, heads: 4, dropout: 0.0}
  training: {steps: 500, batch_tokens: 640, optimiser: muon, learning_rate: 1.0e-2, warmup: 30, validations: 5}

distillation: {layer: 1, normalise: true, cache: {entries: 32}}

tables:
  ablation:
    direction: en-qaa
    train: village_train
    dev: village_dev
    test: village_test
