description: WMT14 English to German with Transformer-base, on one GPU of 24 GB.

held_out: [wmt13, wmt14]

vocabulary: {size: 32000}
seeds: [1, 2, 3]
shared_teachers: true

translator:  # Vaswani et al.'s base model, on their whole schedule
  network: {layers: {encoder: 6, decoder: 6}, width: 512, feed_forward: 2048, heads: 8, norm: post, dropout: 0.1}
  training: {steps: 100000, update_tokens: 27000, batch_tokens: 9000, learning_rate: 7.0e-4, warmup: 4000, decay: inverse_sqrt, epsilon: 1.0e-9, weight_decay: 0, clip_norm: 0, validations: 50, average: 5}

language_model:  # the paper's network, on far fewer tokens
  network: {layers: {encoder: 12}, width: 768, feed_forward: 3072, heads: 12, activation: gelu, positions: learned, embedding_norm: true, scale_embedding: false, attention_dropout: 0.1}
  training: {steps: 80000, update_tokens: 32768, batch_tokens: 4096, learning_rate: 3.0e-4, warmup: 5000, betas: [0.9, 0.999], validations: 20}

distillation: {cache: {entries: 64}}
decoding: {beam: 4, length_penalty: 0.6}

tables:
  ablation: {direction: en-de, train: [europarl, common_crawl, news_commentary], dev: wmt13, test: wmt14}
