# Every model has the settings that `pbdmt init` writes for so many pairs, but for `position_scale`.
description: PBD's gain over `init`'s Transformer on the first few thousand pairs of Multi30k, from English to German.
seeds: [1, 2, 3]

corpora:
  first_3k: {part_of: multi30k_train, lines: [1, 3000]}
  first_10k: {part_of: multi30k_train, lines: [1, 10000]}

held_out: [multi30k_val, test_2016_flickr, test_2017_flickr, test_2017_mscoco, test_2018_flickr]

vocabulary: {size: 4000}

translator:
  network: {layers: {encoder: 2, decoder: 2}, width: 128, feed_forward: 384, heads: 4, dropout: 0.1}
  training: {steps: 2000, warmup: 134, batch_tokens: 1024, weight_decay: 0.5, optimiser: muon, learning_rate: 8.0e-3, validations: 4, subword_dropout: 0.1}

language_model:
  network: {layers: {encoder: 3}, width: 128, feed_forward: 384, heads: 4, dropout: 0.05}
  training: {steps: 2000, warmup: 134, batch_tokens: 1024, weight_decay: 0.5, optimiser: muon, learning_rate: 4.0e-3, validations: 4, subword_dropout: 0.1, select: loss}

distillation: {layer: 1, normalise: true}

decoding: {length_penalty: 1.5}

tables:
  ablation:
    direction: en-de
    train: first_3k
    dev: multi30k_val
    test: &test_sets [test_2016_flickr, test_2017_flickr, test_2017_mscoco, test_2018_flickr]
    rows:  # delete a line to train that row too
      Multi-300k: null
      CBBGCA: null
      PBD-MT w/o encoder loss: null
      PBD-MT w/o decoder loss: null
  gain_by_size:
    direction: en-de
    sizes:
      3000: {train: first_3k}
      10000:
        train: first_10k
        translator: &on_10k {training: {steps: 4000, warmup: 267, weight_decay: 0.21}}
        language_model: *on_10k
    dev: multi30k_val
    test: test_2016_flickr
  gain_by_teacher:
    direction: en-de
    train: first_3k
    dev: multi30k_val
    test: *test_sets
    teachers:
      brief: {training: {steps: 400, warmup: 27}}
      usual: {}
      # About twice its student's size, as the paper's is.
      large: {network: {layers: {encoder: 5}, width: 192, feed_forward: 768}}
  controls:  # each method gets four trials, among which are its usual settings
    direction: en-de
    train: first_3k
    dev: multi30k_val
    test: *test_sets
    tune: {}
    rows:
      Transformer:
        tune:
          network.dropout: [0.1, 0.2]
          objectives.translation.label_smoothing: [0.1, 0.2]
      Transformer, equal compute:
        with: {network: {dropout: 0.2}}  # as the Transformer's trials chose
      R-Drop:
        tune:
          network.dropout: [0.1, 0.2]
          objectives.translation.alpha: [2, 5]
      PBD-MT:  # of two layers, only the first is a middle one
        tune:
          objectives.encoder_pbd.weight, objectives.decoder_pbd.weight: [1, 2]
          objectives.encoder_pbd.temperature, objectives.decoder_pbd.temperature: [1, 1.5]
      Real-token losses: null
      Ordinary MLM teacher: null
      Ordinary MLM teacher, partial: null
