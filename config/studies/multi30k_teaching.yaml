# The trials on real text behind `distillation.monolingual`, `distillation.switched_words` and `multilingual.word_by_word`.
extends: multi30k
description: How monolingual examples and switched words should be taught, scored on the development set alone.

distillation: {switched_words: true}

tables:
  supervised:
    test: {en-de: &dev multi30k_val, de-en: *dev, en-cs: *dev, cs-en: *dev}
    rows:
      Transformer-6: null
      Transformer-12: null
      Multi-Distillation: null
      m-Transformer: null
      mRASP: null
      <<: &trials
        mRASP2: {seeds: 1}
        PBD-MT: {seeds: 1}
        Switched words untaught:
          like: PBD-MT
          with: {objectives: {encoder_pbd: &untaught {switched_words: false}, decoder_pbd: *untaught}}
        No encoder loss:
          like: PBD-MT
          with: {objectives: {encoder_pbd: null}}
        No decoder loss:
          like: PBD-MT
          with: {objectives: {decoder_pbd: null}}
        Monolingual, decoder:
          like: PBD-MT
          with: {objectives: {encoder_pbd: &decoder {monolingual: decoder}, decoder_pbd: *decoder}}
        mRASP2, word by word:
          like: mRASP2
          study: {multilingual: {word_by_word: true}}
          seeds: [1, 2, 3]
        PBD-MT, word by word:
          like: PBD-MT
          study: {multilingual: {word_by_word: true}, distillation: {switched_words: false}}
          seeds: [1, 2, 3]
        Word by word, monolingual taught:
          like: PBD-MT
          study: {multilingual: {word_by_word: true}, distillation: {switched_words: false, monolingual: decoder}}
          seeds: [2]
    claims:
      - &word_by_word {better: "PBD-MT, word by word", worse: "mRASP2, word by word"}
  zero_shot:
    test: {de-cs: *dev, cs-de: *dev}
    rows: {m-Transformer: null, <<: *trials}
    claims: [*word_by_word]
  unsupervised:
    test: {en-fr: *dev, fr-en: *dev}
    rows: {m-Transformer: null, mRASP: null, <<: *trials}
    claims: [*word_by_word, {<<: *word_by_word, metric: off_target}]
  finetune: null
  nat: null
  ablation: null
  global_distillation: null
  fairseq_check: null
  dual_transfer: null
  dual_transfer_size: null
  dual_transfer_directions: null
  dual_transfer_bt: null
  dual_transfer_domain: null
  triangular: null
  cemat_ablation: null
  cemat_bt: null
  cemat_nat: null
  pretraining: null
  controls: null
  gain_by_size: null
  public_teacher: null

figures: null

# The parents' schedule, which is shorter than that of multi30k's own three tables.
models:
  mrasp2: &short {training: {steps: 3000}}
  pbd-mt: *short
  transformer-fairseq-en-de: null
  transformer-adam-en-de: null
