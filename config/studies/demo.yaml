description: English and three invented languages, generated from a grammar. It needs no network.

corpora:
  village_train: {generated: {lines: 8000, seed: 1}}
  village_dev: {generated: {lines: 200, seed: 2}}
  village_test: {generated: {lines: 400, seed: 3}}
  village_more: {generated: {lines: 8000, seed: 4}}
  village_text: {generated: {lines: 6000, seed: 5}}
  village_other_text: {generated: {lines: 6000, seed: 6}}
  village_small: {generated: {lines: 200, seed: 7}}
  harbour_train: {generated: {lines: 200, seed: 8, domain: harbour}}
  harbour_text: {generated: {lines: 4000, seed: 9, domain: harbour}}
  harbour_other_text: {generated: {lines: 4000, seed: 12, domain: harbour}}
  harbour_dev: {generated: {lines: 100, seed: 10, domain: harbour}}
  harbour_test: {generated: {lines: 200, seed: 11, domain: harbour}}

held_out: [village_dev, village_test, harbour_dev, harbour_test]

vocabulary: {size: 320}

translator:
  network: {layers: {encoder: 2, decoder: 2}, width: 64, feed_forward: 128, heads: 4, dropout: 0.0}
  training: {steps: 350, batch_tokens: 640, optimiser: muon, learning_rate: 1.0e-2, warmup: 30, validations: 5}

language_model:
  network: {layers: {encoder: 2}, width: 64, feed_forward: 128, heads: 4, dropout: 0.0}
  training: {steps: 500, batch_tokens: 640, optimiser: muon, learning_rate: 1.0e-2, warmup: 30, validations: 5}

distillation: {layer: 1, normalise: true, cache: {entries: 32}}

multilingual:
  parallel: {en-qaa: village_train, en-qab: village_more}
  dev: {en-qaa: village_dev, en-qab: village_dev}
  monolingual: {en: village_other_text, qac: village_text}
  dictionaries: {en-qaa: induced, en-qab: induced, en-qac: generated}
  vocabulary: {size: 600}
  sampling: {monolingual_share: 0.3}
  translator: {training: {steps: 700, validations: 2}}
  bilingual: {training: {steps: 300}}
  pretraining: {adapter_width: 32, adapters: {training: {learning_rate: 2.0e-2}}}

transfer:
  parents:
    en-qaa: {train: village_train, dev: village_dev}
    en-qab: {train: village_more, dev: village_dev}
  monolingual: {en: village_other_text, qaa: village_train, qab: village_more, qae: village_text}
  translator: {training: {validations: 2}}
  child_bert: {training: {steps: 700, learning_rate: 3.0e-2}}
  child: {training: {steps: 100, warmup: 10, learning_rate: 5.0e-3}}
  orphan: {training: {steps: 150}}
  mapping_steps: 100

tables:
  supervised:
    test: {en-qaa: &test village_test, qaa-en: *test}
  finetune: &finetune
    directions:
      en-qac: {train: village_small, dev: village_dev, test: *test}
    finetuning: {training: {steps: 100, warmup: 10, learning_rate: 5.0e-3}}
  zero_shot:
    test: {qaa-qab: *test, qab-qaa: *test}
  unsupervised:
    test: {en-qac: *test, qac-en: *test}
    seed_spread: 4.5  # as measured in demo_teaching
  nat:
    directions:
      en-qaa: {train: village_train, dev: village_dev, test: *test}
    students: {training: {steps: 600}}
    shards: 2
    upsampling: 2
  ablation: &bilingual {direction: en-qaa, train: village_train, dev: village_dev, test: *test}
  global_distillation: {<<: *bilingual, mask_ratios: [0.2, 0.5]}
  dual_transfer: &transfer {direction: qae-en, parent: qaa-en, train: village_small, dev: village_dev, test: *test}
  dual_transfer_size: {<<: *transfer, sizes: [0, 50, 150]}
  dual_transfer_directions:
    directions:
      en-qae: {parent: en-qaa, train: village_small, dev: village_dev, test: *test}
  dual_transfer_bt: {<<: *transfer, amounts: [200, 600]}
  dual_transfer_domain:
    direction: qaa-en
    train: harbour_train
    dev: harbour_dev
    test: harbour_test
    monolingual: {qaa: harbour_text, en: harbour_other_text}
  triangular: {direction: qaa-qab, pivot: en, train: village_small, dev: village_dev, test: *test}
  cemat_ablation: *finetune
  cemat_bt: {<<: *finetune, back_translated: {en-qac: village_text}, amount: 400}
  cemat_nat:
    tasks:
      village: {direction: en-qaa, train: village_train, dev: village_dev, test: *test, distilled: true}
    students: {training: {steps: 600}}
    shards: 2
  pretraining:
    <<: *finetune
    rows:
      CeMAT, right to left: {like: CeMAT, with: {network: {right_to_left: true}}}

figures:
  mask_matrix: {model: lm-en-qaa}
  token_probabilities: {model: lm-en-qaa}
