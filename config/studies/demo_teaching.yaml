# multi30k_teaching's trials and more, where a model is cheap enough for three seeds.
extends: demo
description: What a teacher should say of monolingual examples and switched words, scored on the development set alone.
shared_teachers: true  # as its recorded seeds were trained
seeds: [1, 2, 3]

distillation: {switched_words: true}
multilingual: {word_by_word: false}

tables:
  unsupervised:
    test: {en-qac: village_dev, qac-en: village_dev}
    rows:
      m-Transformer: null
      mRASP: null
      Switched words untaught:
        like: PBD-MT
        with: {objectives: {encoder_pbd: &untaught {switched_words: false}, decoder_pbd: *untaught}}
      Monolingual, decoder:
        like: PBD-MT
        with: {objectives: {encoder_pbd: &decoder {monolingual: decoder}, decoder_pbd: *decoder}}
      Monolingual, both:
        like: PBD-MT
        with: {objectives: {encoder_pbd: &both {monolingual: both}, decoder_pbd: *both}}
  supervised: null
  finetune: null
  zero_shot: null
  nat: null
  ablation: null
  global_distillation: null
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

figures: null
