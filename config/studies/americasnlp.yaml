# Every setting is what `pbdmt init` writes for these corpora, which a test checks.
description: AmericasNLP 2021, from Spanish into Aymara, Bribri, Asháninka and Wixarika.

held_out: [
  americasnlp_aym_dev, americasnlp_bzd_dev, americasnlp_cni_dev, americasnlp_hch_dev,
  americasnlp_aym_test, americasnlp_bzd_test, americasnlp_cni_test, americasnlp_hch_test
]

translator:
  network: {layers: {encoder: 3, decoder: 3}, width: 128, feed_forward: 384, heads: 4, dropout: 0.2}
  training: {steps: 2900, warmup: 194, batch_tokens: 1024, optimiser: muon, learning_rate: 0.008, weight_decay: 0.05, validations: 4, subword_dropout: 0.1}
language_model:
  network: {layers: {encoder: 4}, width: 128, feed_forward: 384, heads: 4, dropout: 0.05}
  training: {steps: 2900, warmup: 194, batch_tokens: 1024, optimiser: muon, learning_rate: 0.004, weight_decay: 0.05, validations: 4, subword_dropout: 0.1, select: loss}
distillation: {layer: 2, normalise: true}
decoding: {length_penalty: 1.5}

tables:
  methods:
    directions:
      es-aym:
        train: americasnlp_aym_train
        dev: americasnlp_aym_dev
        test: americasnlp_aym_test
        more:
          es-bzd: &bzd {train: americasnlp_bzd_train, dev: americasnlp_bzd_dev}
          es-cni: &cni {train: americasnlp_cni_train, dev: americasnlp_cni_dev}
          es-hch: &hch {train: americasnlp_hch_train, dev: americasnlp_hch_dev}
        vocabulary: {size: 4900}
        translator: {training: {steps: 6000, warmup: 400}}
        language_model: {training: {steps: 6000, warmup: 400}}
        both_directions: {training: {steps: 6000, warmup: 400, batch_tokens: 2048}}
        multilingual_vocabulary: {size: 6000}
        multilingual: {training: {steps: 6400, warmup: 427, batch_tokens: 2048}}
        transfer_parent: {training: {steps: 3300, warmup: 220, batch_tokens: 1024}}
        child: {training: {steps: 3000, warmup: 200, learning_rate: 0.004, select: chrf}}
      es-bzd:
        train: americasnlp_bzd_train
        dev: americasnlp_bzd_dev
        test: americasnlp_bzd_test
        more:
          es-aym: &aym {train: americasnlp_aym_train, dev: americasnlp_aym_dev}
          es-cni: *cni
          es-hch: *hch
        vocabulary: {size: 2000}
        translator: {training: {steps: 2700, warmup: 180}}
        language_model: {training: {steps: 2700, warmup: 180}}
        both_directions: {training: {steps: 3900, warmup: 260, batch_tokens: 1024}}
        multilingual_vocabulary: {size: 6000}
        multilingual: {training: {steps: 6400, warmup: 427, batch_tokens: 2048}}
        transfer_parent: {training: {steps: 3300, warmup: 220, batch_tokens: 1024}}
        child: {training: {steps: 1400, warmup: 94, learning_rate: 0.004, select: chrf}}
      es-cni:
        train: americasnlp_cni_train
        dev: americasnlp_cni_dev
        test: americasnlp_cni_test
        more:
          es-aym: *aym
          es-bzd: *bzd
          es-hch: *hch
        vocabulary: {size: 2000}
        translator: {training: {steps: 2900, warmup: 194}}
        language_model: {training: {steps: 2900, warmup: 194}}
        both_directions: {training: {steps: 4200, warmup: 280, batch_tokens: 1024}}
        multilingual_vocabulary: {size: 6000}
        multilingual: {training: {steps: 6400, warmup: 427, batch_tokens: 2048}}
        transfer_parent: {training: {steps: 3300, warmup: 220, batch_tokens: 1024}}
        child: {training: {steps: 1400, warmup: 94, learning_rate: 0.004, select: chrf}}
      es-hch:
        train: americasnlp_hch_train
        dev: americasnlp_hch_dev
        test: americasnlp_hch_test
        more:
          es-aym: *aym
          es-bzd: *bzd
          es-cni: *cni
        vocabulary: {size: 2300}
        translator: {training: {steps: 3300, warmup: 220}}
        language_model: {training: {steps: 3300, warmup: 220}}
        both_directions: {training: {steps: 5700, warmup: 380, batch_tokens: 1024}}
        multilingual_vocabulary: {size: 6000}
        multilingual: {training: {steps: 6400, warmup: 427, batch_tokens: 2048}}
        transfer_parent: {training: {steps: 2700, warmup: 180, batch_tokens: 1024}}
        child: {training: {steps: 1700, warmup: 114, learning_rate: 0.004, select: chrf}}
