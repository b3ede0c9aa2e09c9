description: WMT20's 60,000 pairs from Upper Sorbian to German, with no other text.
full_size: true

vocabulary: {size: 4000}

translator:
  network: {layers: {encoder: 4, decoder: 2}, width: 192, feed_forward: 768, heads: 4, dropout: 0.0}
  training: {steps: 5000, warmup: 334, batch_tokens: 3072, weight_decay: 0.1, optimiser: muon, learning_rate: 0.005, validations: 4}
language_model:
  network: {layers: {encoder: 5}, width: 192, feed_forward: 768, heads: 4, dropout: 0.0}
  training: {steps: 5000, warmup: 334, batch_tokens: 3072, weight_decay: 0.1, optimiser: muon, learning_rate: 0.005, validations: 4}
distillation: {layer: 1, normalise: true}

tables:
  ablation:
    direction: hsb-de
    train: sorbian_train
    dev: sorbian_devel
    test: sorbian_devel_test
    rows:  # delete a line to train that row too
      Multi-300k: null
      CBBGCA: null
      PBD-MT: null
      PBD-MT w/o encoder loss: null
      PBD-MT w/o decoder loss: null
