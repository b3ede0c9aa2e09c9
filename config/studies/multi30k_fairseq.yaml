# Wu et al.'s recipe, from README-baseline.md of github.com/LividWo/Revisit-MMT. `make bench-quality` runs it,
# and adds their patience and their mean of checkpoints, which count in epochs.
extends: multi30k_tiny
description: Wu et al.'s recipe in real fairseq, scored on the development set alone.
full_size: false
seeds: [1]

vocabulary: {size: 9700}  # about what their 10,000 merges give

translator:
  network: {layers: {encoder: 4, decoder: 4}, width: 128, feed_forward: 256, heads: 4, norm: post, dropout: 0.3}
  training: {steps: 8000, batch_tokens: 4096, accumulate: 2, optimiser: adamw, learning_rate: 5.0e-3, warmup: 2000, decay: inverse_sqrt, weight_decay: 0, clip_norm: 0, subword_dropout: 0}

tables:
  ablation: null
  fairseq_check:
    direction: en-de
    train: multi30k_train_tok
    dev: multi30k_val_tok
    test: multi30k_val_tok
    rows:
      Transformer (Adam): null
