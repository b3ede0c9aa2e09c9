# These settings are what `pbdmt init --hours 1` writes where training sustains 160 GFLOP/s,
# as one core with bf16 can, and a second core takes the short jobs.
description: WMT20's 60,000 pairs from Upper Sorbian to German, with no other text.
full_size: true

held_out: [sorbian_devel, sorbian_devel_test]

vocabulary: {size: 6000}

translator:
  network: {layers: {encoder: 4, decoder: 2}, width: 192, feed_forward: 768, heads: 4, position_scale: 3, dropout: 0.09}
  training: {steps: 8400, warmup: 560, batch_tokens: 3072, weight_decay: 0.12, optimiser: muon, learning_rate: 0.006, validations: 4}

language_model:
  network: {layers: {encoder: 5}, width: 192, feed_forward: 768, heads: 4, position_scale: 3, dropout: 0.05}
  training: {steps: 8400, warmup: 560, batch_tokens: 3072, weight_decay: 0.12, optimiser: muon, learning_rate: 0.003, validations: 4, select: loss}

distillation: {layer: 1, normalise: true, cache: {entries: 64}}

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
      Transformer, whole schedule:  # what init writes for ten hours, of which it needs about three
        like: Transformer
        study:
          vocabulary: {size: 8000}
          translator:
            network: {width: 256, feed_forward: 1024, dropout: 0.15}
            training: {steps: 11000, warmup: 734, batch_tokens: 4096, weight_decay: 0.23, learning_rate: 0.004}
