description: Image captions from Multi30k, 29,000 in all, with small models that train on a CPU.
shared_teachers: true  # as its recorded seeds were trained

# Multi30k has the same sentences in all four languages, so each use gets lines of its own.
corpora:
  german_part: {part_of: multi30k_train, lines: [1, 13000]}
  czech_part: {part_of: multi30k_train, lines: [13001, 22000]}
  french_part: {part_of: multi30k_train, lines: [22001, 28000]}
  small_part: {part_of: multi30k_train, lines: [28001, 29000]}
  # Other descriptions of the images, but of none that French describes.
  descriptions: {part_of: multi30k_descriptions_3, lines: [1, 22000]}
  czech_few: {part_of: multi30k_train, lines: [13001, 14000]}
  czech_more: {part_of: multi30k_train, lines: [13001, 16100]}
  czech_text: {part_of: multi30k_train, lines: [13001, 29000]}
  french_text: {part_of: multi30k_train, lines: [13001, 28000]}
  first_3k: {part_of: multi30k_train, lines: [1, 3000]}
  first_10k: {part_of: multi30k_train, lines: [1, 10000]}
  # Tatoeba is in alphabetical order, so its parts take turns.
  tatoeba_dev: {part_of: tatoeba_test, lines: [1, 17565, 20]}
  tatoeba_final: {part_of: tatoeba_test, lines: [11, 17565, 20]}
  tatoeba_train: {part_of: tatoeba_test, lines: [3, 17565, 10]}
  tatoeba_german: {part_of: tatoeba_test, lines: [2, 17565, 4]}
  tatoeba_english: {part_of: tatoeba_test, lines: [4, 17565, 4]}

held_out: [multi30k_val, test_2016_flickr, test_2017_flickr, test_2017_mscoco, test_2018_flickr, tatoeba_test]

vocabulary: {size: 4000}

translator:
  network: {layers: {encoder: 3, decoder: 3}, width: 128, feed_forward: 384, heads: 4, dropout: 0.2}
  training: {steps: 4000, batch_tokens: 2048, optimiser: muon, learning_rate: 8.0e-3, warmup: 200, weight_decay: 0.05}

language_model:
  network: {layers: {encoder: 4}, width: 128, feed_forward: 384, heads: 4, dropout: 0.05}
  training: {steps: 4000, batch_tokens: 2048, optimiser: muon, learning_rate: 4.0e-3, warmup: 200, weight_decay: 0.05}

distillation: {layer: 2, normalise: true, cache: {method: sample, entries: 64}}

multilingual:
  parallel: {en-de: german_part, en-cs: czech_part}
  dev: {en-de: multi30k_val, en-cs: multi30k_val}
  monolingual: {en: descriptions, de: descriptions, fr: french_part}
  dictionaries:
    en-cs: induced
    # MUSE (Conneau et al. 2018, CC BY-NC 4.0), in a third party's copy.
    en-de:
      url: https://raw.githubusercontent.com/kodenii/CoSDA-ML/677865375c0db5a3a6af20d31cf9478b308b4acc/dataset/Panlex/dict/de2.txt
      sha256: ff9942eafd0ce4bc78183386da34b7765ef6b85065e5c892e35767afd3599b54
    en-fr:
      url: https://raw.githubusercontent.com/kodenii/CoSDA-ML/677865375c0db5a3a6af20d31cf9478b308b4acc/dataset/Panlex/dict/fr2.txt
      sha256: 044952e1ab346efbc843a1204bcf5dd774e48c78254173ee36c16e36f0021d6d
  word_by_word: false  # as the paper has it
  vocabulary: {size: 5000}
  sampling: {temperature: 5, monolingual_share: 0.3}
  translator: {network: {dropout: 0.1}, training: {steps: 3000, validations: 3}}
  language_model: {training: {steps: 3000, validations: 3}}
  bilingual: {network: {dropout: 0.2}, training: {steps: 1500, warmup: 100, validations: 2}}
  pretraining: {adapter_width: 64, adapters: {training: {learning_rate: 1.6e-2}}}

transfer:
  parents:
    de-en: {train: german_part, dev: multi30k_val}
    fr-en: {train: czech_part, dev: multi30k_val}  # the same lines, in French
  monolingual: {en: descriptions, de: descriptions, cs: czech_text, fr: french_text}
  vocabulary: {size: 3000}
  small_vocabulary: {size: 1000}
  translator: {training: {steps: 1500, warmup: 100, validations: 2}}
  bert: {network: {dropout: 0.1}, training: {steps: 3000, learning_rate: 4.0e-3}}
  child_bert: {training: {steps: 2000, learning_rate: 8.0e-3}}
  child: {training: {steps: 300, batch_tokens: 1024, warmup: 30, learning_rate: 4.0e-3}}
  orphan: {training: {steps: 600, batch_tokens: 1024}}

tables:
  supervised:
    test: {en-de: &test test_2016_flickr, de-en: *test, en-cs: *test, cs-en: *test}
    rows: &repeated {mRASP2: &thrice {seeds: [1, 2, 3]}, PBD-MT: *thrice}
  finetune:
    <<: &finetune
      directions:
        en-fr: &small {train: small_part, dev: multi30k_val, test: *test}
        fr-en: *small
      finetuning: {network: {dropout: 0.2}, training: {steps: 200, batch_tokens: 1024, warmup: 20, learning_rate: 4.0e-3, validations: 2}}
      direct: {training: {steps: 600, batch_tokens: 1024}}
    # On 1,000 pairs a trial is cheap, so every row of such a table tries three rates.
    rows: &finetuned
      Direct: &rates {tune: {training.learning_rate: [1.5e-3, 5.0e-3, 1.5e-2]}}
      mBART: *rates
      mRASP: *rates
      mRASP2: *rates
      CeMAT: *rates
      PBD-MT: *rates
  zero_shot:
    test: {de-cs: *test, cs-de: *test}
    rows: *repeated
  unsupervised:
    test: {en-fr: *test, fr-en: *test}
    rows: *repeated
  nat:
    directions:
      en-de: {train: german_part, dev: multi30k_val, test: [test_2016_flickr, test_2017_flickr]}
    students: &students {training: {steps: 2500, warmup: 100}}
    shards: 2
    upsampling: 2
  ablation:
    <<: &bilingual
      direction: en-de
      train: multi30k_train
      dev: multi30k_val
      test: [test_2016_flickr, test_2017_flickr]
    rows: {Transformer: *thrice, PBD-MT: *thrice}
  global_distillation: *bilingual
  fairseq_check: *bilingual
  dual_transfer:
    <<: &czech {direction: cs-en, parent: de-en, train: czech_few, dev: multi30k_val, test: *test}
    rows:
      no transfer: *rates
      Zoph et al.: *rates
      Kim et al.: *rates
      BERT2RND: *rates
      BERT2BERT: *rates
      Kocmi & Bojar: *rates
      BBERT2BBERT: *rates
      BBERT transfer: *rates
      dual transfer: *rates
  dual_transfer_size: {<<: *czech, train: czech_more, sizes: [0, 100, 300, 1000, 3000]}
  dual_transfer_directions:
    directions:
      en-cs: {parent: en-de, train: czech_few, dev: multi30k_val, test: *test}
      fr-cs: {parent: de-en, train: czech_few, dev: multi30k_val, test: *test}
  dual_transfer_bt: {<<: *czech, amounts: [2000, 20000], shards: 2, longer: {training: {steps: 1500, batch_tokens: 2048}}}
  dual_transfer_domain:
    direction: de-en
    train: tatoeba_train
    dev: tatoeba_dev
    test: tatoeba_final
    monolingual: {de: tatoeba_german, en: tatoeba_english}
  triangular:
    direction: fr-de
    pivot: en
    train: small_part
    dev: multi30k_val
    test: *test
    rows:
      Baseline: *rates
      Step-wise pre-training: *rates
      Shared target dual transfer: *rates
      Shared source dual transfer: *rates
      Triangular transfer: *rates
  cemat_ablation: *finetune
  cemat_bt:
    <<: *finetune
    back_translated: {fr-en: descriptions}
    amount: 5000
    longer: {training: {steps: 600}}
    rows:
      # XLM's cross-attention starts at random, and is still learning after 200 steps. It gets Direct's 600.
      XLM: {tune: {training.steps: [600]}}
  cemat_nat:
    tasks:
      german: {direction: en-de, train: german_part, dev: multi30k_val, test: [test_2016_flickr, test_2017_flickr], distilled: true}
    students: *students
    shards: 2
  pretraining:
    <<: *finetune
    rows:
      <<: *finetuned
      XLM: {tune: {training.steps: [600], training.learning_rate: [1.5e-3, 5.0e-3, 1.5e-2]}}
      MASS: *rates
      CSP: *rates
      # Adapters start at random, and get XLM's steps. They need higher rates.
      Adapters: {tune: {training.steps: [600], training.learning_rate: [5.0e-3, 1.6e-2, 5.0e-2]}}
  controls:
    <<: *bilingual
    train: first_10k
    translator: {network: {dropout: 0.3}, training: &on_10k {steps: 2000, batch_tokens: 4096, warmup: 100, validations: 4, select: bleu}}
    language_model: &best_teacher {training: {select: loss}}
    monolingual: &task_2 {en: multi30k_descriptions_3, de: multi30k_descriptions_3}
    tune: {}
    rows:
      Transformer:
        <<: *thrice
        tune: {network.dropout: [0.3, 0.4], objectives.translation.label_smoothing: [0.1, 0.2]}
      Transformer, equal compute: *thrice
      Real-token losses: *thrice
      Ordinary MLM teacher: *thrice
      R-Drop: *thrice
      PBD-MT: *thrice
      PBD-MT, more data: *thrice
      # R-Drop is far from converged at 2,000 steps. These ask whether it catches up.
      R-Drop, twice the steps: {like: R-Drop, with: &twice {training: {steps: 4000}}}
      PBD-MT, twice the steps: {like: PBD-MT, with: *twice}
  gain_by_size:
    direction: en-de
    sizes:
      3000: &first_3k
        train: first_3k
        translator: {network: {dropout: 0.3}, training: {<<: *on_10k, steps: 1000}}
        language_model: {training: {steps: 2000, select: loss}}
      10000: {train: first_10k, translator: {network: {dropout: 0.3}, training: *on_10k}, language_model: *best_teacher}
      29000: {train: multi30k_train}
    dev: multi30k_val
    test: *test
    monolingual: *task_2
    rows: {Transformer: *thrice, PBD-MT: *thrice, "PBD-MT, more data": *thrice}
  public_teacher:
    <<: *first_3k
    direction: en-de
    dev: multi30k_val
    test: *test
    model: hf:FacebookAI/xlm-roberta-base@e73636d4f797dec63c3081bb6ed5c7b0bb3f2089
    label: XLM-R
    rows:
      Transformer: *thrice
      PBD-MT: *thrice
      XLM-R's pieces: *thrice
      XLM-R's embeddings: *thrice
      XLM-R as the teacher: *thrice

# The sentences are model-written, since the corpus's own may not be passed on.
figures:
  mask_matrix:
    model: lm-en-de
    sentences: [{en: A dog swims., de: Ein Hund schwimmt.}]
  token_probabilities:
    model: lm
    sentences:
      - {en: An old man in a green coat is feeding pigeons near the station., de: Ein alter Mann in einem grünen Mantel füttert Tauben am Bahnhof.}
      - {en: Two children are carrying a wooden ladder across the wet grass., cs: Dvě děti nesou dřevěný žebřík přes mokrou trávu.}
      - {en: A woman with a violin is waiting in front of a closed bakery.}
      - {fr: Un garçon en chemise jaune répare son vélo sous un arbre.}

# fairseq_check compares two trainers, for which a short schedule does.
models:
  transformer-fairseq-en-de: &short_adam
    network: {dropout: 0.1}
    training: {steps: 800, warmup: 150, learning_rate: 5.0e-3, validations: 4}
  transformer-adam-en-de: *short_adam
