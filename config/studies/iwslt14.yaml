description: IWSLT14 German to English, cased, on one GPU of 24 GB.

corpora:
  iwslt14_dev: {part_of: iwslt14_train, lines: [1, 7000]}
held_out: [iwslt14_dev, iwslt14]

vocabulary: {size: 10000}
seeds: [1, 2, 3]
shared_teachers: true

translator:  # fairseq's usual recipe for this corpus
  network: {layers: {encoder: 6, decoder: 6}, width: 512, feed_forward: 1024, heads: 4, norm: post, dropout: 0.3}
  training: {steps: 60000, batch_tokens: 4096, learning_rate: 5.0e-4, warmup: 4000, decay: inverse_sqrt, weight_decay: 1.0e-4, clip_norm: 0, validations: 30, select: bleu, average: 5}

language_model:
  network: {layers: {encoder: 6}, width: 512, feed_forward: 2048, heads: 8, activation: gelu, attention_dropout: 0.1}
  training: {steps: 60000, batch_tokens: 4096, learning_rate: 3.0e-4, warmup: 4000, betas: [0.9, 0.999], validations: 20, select: loss}

tables:
  ablation: {direction: de-en, train: iwslt14_train, dev: iwslt14_dev, test: iwslt14}
