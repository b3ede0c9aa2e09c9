# docs/cluster.md says how to run this, what it costs, and how it differs from the paper.
description: The paper's data and settings, in full.
full_size: true
shared_teachers: true  # the teacher of Table 6 costs fifty Transformers

corpora:
  fr_es_news: {part_of: news_commentary, lines: [1, 10000]}
  medical: {part_of: emea, lines: [1, 3000]}
  medical_dev: {part_of: emea, lines: [3001, 6000]}
  medical_train: {part_of: emea, lines: [6001, 1100000]}
  iwslt14_dev: {part_of: iwslt14_train, lines: [1, 7000]}

held_out: [iwslt14_dev, medical, medical_dev, wmt11, wmt12, wmt13, wmt14, wmt16, wmt17, wmt18, wmt19, wmt20, wmt16_dev, wmt17_dev, wmt18_dev, wmt19_dev, opus100, iwslt14]

# Table 6 and Figure 4: Transformer-base on WMT14.
vocabulary: {size: 32000}
translator:
  network: {layers: {encoder: 6, decoder: 6}, width: 512, feed_forward: 2048, heads: 8, norm: post, dropout: 0.1}
  training:
    steps: 300000
    update_tokens: 32768
    batch_tokens: 8192
    learning_rate: 7.0e-4
    warmup: 4000
    decay: inverse_sqrt
    epsilon: 1.0e-9
    weight_decay: 0
    clip_norm: 0
    validations: 60
    average: 5

# Table 7. Its 256k and 512 count both sides of a pair, and ours count the longer side.
language_model:
  network: {layers: {encoder: 12}, width: 768, feed_forward: 3072, heads: 12, activation: gelu, positions: learned, embedding_norm: true, scale_embedding: false, max_positions: 256, dropout: 0.1, attention_dropout: 0.1}
  training:
    steps: 1000000
    update_tokens: 131072
    batch_tokens: 8192
    learning_rate: 1.0e-4
    warmup: 10000
    decay: linear
    betas: [0.9, 0.999]
    epsilon: 1.0e-8
    weight_decay: 0.01
    clip_norm: 1.0
    validations: 100
  mask_ratio: 0.2
  self_distillation_weight: 0.5

multilingual:
  word_by_word: false  # as the paper has it
  parallel: {
    en-af: pc32, en-ar: pc32, en-be: pc32, en-bg: pc32, en-cs: pc32, en-de: pc32, en-el: pc32,
    en-eo: pc32, en-es: pc32, en-et: pc32, en-fi: pc32, en-fr: pc32, en-gu: pc32, en-he: pc32,
    en-hi: pc32, en-it: pc32, en-ja: pc32, en-ka: pc32, en-kk: pc32, en-ko: pc32, en-lt: pc32,
    en-lv: pc32, en-mn: pc32, en-ms: pc32, en-mt: pc32, en-my: pc32, en-ro: pc32, en-ru: pc32,
    en-sr: pc32, en-tr: pc32, en-vi: pc32, en-zh: pc32
  }
  monolingual: {
    bg: mc24, cs: mc24, de: mc24, el: mc24, en: mc24, es: mc24, et: mc24, fi: mc24, fr: mc24,
    gu: mc24, hi: mc24, it: mc24, ja: mc24, kk: mc24, lt: mc24, lv: mc24, ro: mc24, ru: mc24,
    sr: mc24, tr: mc24, zh: mc24, nl: mc24, pl: mc24, pt: mc24
  }
  dev: {en-fr: wmt13, en-tr: wmt16, en-es: wmt12, en-ro: wmt16_dev, en-fi: wmt16}
  released_vocabulary:
    dictionary: https://lf3-nlp-opensource.bytetos.com/obj/nlp-opensource/acl2021/mrasp2/bpe_vocab
    codes: https://lf3-nlp-opensource.bytetos.com/obj/nlp-opensource/emnlp2020/mrasp/pretrain/dataset/codes.bpe.32000
  dictionaries:  # MUSE (Conneau et al. 2018), CC BY-NC 4.0
    en-af: {url: &muse "https://dl.fbaipublicfiles.com/arrival/dictionaries.tar.gz", member: dictionaries/en-af.txt}
    en-ar: {url: *muse, member: dictionaries/en-ar.txt}
    en-bg: {url: *muse, member: dictionaries/en-bg.txt}
    en-cs: {url: *muse, member: dictionaries/en-cs.txt}
    en-de: {url: *muse, member: dictionaries/en-de.txt}
    en-el: {url: *muse, member: dictionaries/en-el.txt}
    en-es: {url: *muse, member: dictionaries/en-es.txt}
    en-et: {url: *muse, member: dictionaries/en-et.txt}
    en-fi: {url: *muse, member: dictionaries/en-fi.txt}
    en-fr: {url: *muse, member: dictionaries/en-fr.txt}
    en-he: {url: *muse, member: dictionaries/en-he.txt}
    en-hi: {url: *muse, member: dictionaries/en-hi.txt}
    en-it: {url: *muse, member: dictionaries/en-it.txt}
    en-ja: {url: *muse, member: dictionaries/en-ja.txt}
    en-ko: {url: *muse, member: dictionaries/en-ko.txt}
    en-lt: {url: *muse, member: dictionaries/en-lt.txt}
    en-lv: {url: *muse, member: dictionaries/en-lv.txt}
    en-ms: {url: *muse, member: dictionaries/en-ms.txt}
    en-nl: {url: *muse, member: dictionaries/en-nl.txt}
    en-pl: {url: *muse, member: dictionaries/en-pl.txt}
    en-pt: {url: *muse, member: dictionaries/en-pt.txt}
    en-ro: {url: *muse, member: dictionaries/en-ro.txt}
    en-ru: {url: *muse, member: dictionaries/en-ru.txt}
    en-tr: {url: *muse, member: dictionaries/en-tr.txt}
    en-vi: {url: *muse, member: dictionaries/en-vi.txt}
    en-zh: {url: *muse, member: dictionaries/en-zh.txt}
  sampling: {temperature: 1, monolingual_temperature: 5, monolingual_share: 0.57}
  translator:  # Table 8, Big12
    network: {layers: {encoder: 12, decoder: 12}, width: 1024, feed_forward: 4096, heads: 16, norm: pre, embedding_norm: true, positions: learned, scale_embedding: false, max_positions: 256, dropout: 0.1, attention_dropout: 0.1, activation_dropout: 0.1}
    training:
      steps: 129000  # for the pairs; with 57% monolingual examples, that is the paper's 300,000
      update_tokens: 3276800  # 8K tokens, 50 times, on 8 GPUs
      batch_tokens: 8192
      batch_sentences: 512
      learning_rate: 1.0e-3
      warmup: 3000
      decay: linear
      betas: [0.9, 0.98]
      epsilon: 1.0e-6
      weight_decay: 0.01
      clip_norm: 10
      validations: 100
      average: 1
  # Only 43% of its examples have two sides, so Table 7's 256k tokens are 1.43 times these.
  language_model: {training: {update_tokens: 182784, batch_tokens: 7616}}
  parent:  # Table 8, Big
    network: {layers: {encoder: 6, decoder: 6}, positions: sinusoidal, scale_embedding: true}
    training: {steps: 300000}
  bilingual:  # The paper copies these rows, so the recipe is ours.
    network: {dropout: 0.3}
    training: {steps: 100000, update_tokens: 65536, learning_rate: 5.0e-4, warmup: 4000, decay: inverse_sqrt, select: bleu, patience: 10}
  recipes:  # docs/cluster.md says which of these values their authors give.
    Multi-Distillation:
      pretraining:
        training: {steps: 300000, update_tokens: 262144, learning_rate: 5.0e-4, warmup: 4000, decay: inverse_sqrt, select: bleu, patience: 10}
    mRASP:
      pretraining: {training: {steps: 150000, warmup: 4000}}
      finetuning:
        objectives: {translation: {label_smoothing: 0.1}}
        training: {update_tokens: 176000, learning_rate: 1.0e-4}
      mask_predict: &cemat_nat
        training: {update_tokens: 32768}
    CeMAT:
      pretraining:  # It stops after 300,000 updates, a quarter of the way down its schedule.
        training: {steps: 1200000, stage: [0, 0.25], update_tokens: 1048576, learning_rate: 5.0e-4, warmup: 10000, weight_decay: 1.0e-4, clip_norm: 0}
      mask_predict: *cemat_nat
    mBART:
      pretraining:
        training: {steps: 500000, update_tokens: 131072, learning_rate: 3.0e-4, warmup: 10000}
      finetuning:
        training: {learning_rate: 3.0e-5, warmup: 2500, decay: linear, weight_decay: 0}
    MASS: &mass
      pretraining:
        training: {steps: 500000, update_tokens: 24576, learning_rate: 1.0e-4, warmup: 4000, decay: inverse_sqrt, select: loss, patience: 10}
    CSP: *mass
    XLM:
      pretraining:
        training: {steps: 500000, update_tokens: 65536, learning_rate: 1.0e-4, warmup: 0, decay: constant, select: loss, patience: 10}

# The recipe of dual transfer's released code. The talk does not name its corpora.
transfer:
  parents:
    de-en: {train: [europarl, common_crawl, news_commentary, rapid], dev: wmt13}
    fr-en: {train: [giga_fren, europarl, common_crawl, news_commentary], dev: wmt13}
  monolingual: {en: news_crawl, de: news_crawl, et: news_crawl, tr: news_crawl, fr: news_crawl, es: news_crawl}
  vocabulary: {size: 32000, sample: 2000000}
  translator:
    network: {activation: gelu, attention_dropout: 0.1, positions: learned, embedding_norm: true, scale_embedding: false}
    training: {betas: [0.9, 0.999], epsilon: 1.0e-8, clip_norm: 5, validations: 200, select: bleu, patience: 12, average: 1}
  bert: {training: {steps: 60000, update_tokens: 368640, learning_rate: 1.8e-4, warmup: 18000, epsilon: 1.0e-6}}
  parent: {training: {steps: 200000}}
  child: {training: {steps: 60000, learning_rate: 1.0e-4}}
  orphan: {training: {steps: 100000}}
  mapping_steps: 400000

tables:
  supervised:
    test: {
      en-fr: wmt14, fr-en: wmt14, en-tr: wmt17, tr-en: wmt17, en-es: wmt13, es-en: wmt13,
      en-ro: wmt16, ro-en: wmt16, en-fi: wmt17, fi-en: wmt17
    }
  finetune:
    finetuning: &finetuning  # CeMAT's
      network: {dropout: 0.3}
      objectives: {translation: {label_smoothing: 0.2}}
      training: {steps: 40000, update_tokens: 65536, learning_rate: 5.0e-4, warmup: 4000, decay: inverse_sqrt, validations: 200, select: bleu, patience: 35}
    directions:
      en-kk: &kk {train: [news_commentary, wiki_titles], dev: wmt19_dev, test: wmt19}
      kk-en: *kk
      en-tr: &tr {train: setimes, dev: wmt16, test: wmt17}
      tr-en: *tr
      en-et: &et {train: [europarl, rapid, paracrawl], dev: wmt18_dev, test: wmt18}
      et-en: *et
      en-fi: &fi {train: [europarl, rapid], dev: wmt16, test: wmt17}
      fi-en: *fi
      en-lv: &lv {train: [europarl, dcep], dev: wmt17_dev, test: wmt17}
      lv-en: *lv
      en-cs: {train: [paracrawl, europarl, common_crawl, news_commentary, wiki_titles], dev: wmt18, test: wmt19}
      en-de: {train: [paracrawl, europarl, common_crawl, news_commentary, wiki_titles, rapid], dev: wmt18, test: wmt19}
      en-fr: {train: [giga_fren, united_nations, europarl, common_crawl, news_commentary], dev: wmt13, test: wmt14}
  zero_shot:
    test: {
      ar-zh: opus100, ar-nl: opus100, ar-fr: opus100, ar-de: opus100, ar-ru: opus100,
      zh-ar: opus100, zh-nl: opus100, zh-fr: opus100, zh-de: opus100, zh-ru: opus100,
      nl-ar: opus100, nl-zh: opus100, nl-fr: opus100, nl-de: opus100, nl-ru: opus100,
      fr-ar: opus100, fr-zh: opus100, fr-nl: opus100, fr-de: opus100, fr-ru: opus100,
      de-ar: opus100, de-zh: opus100, de-nl: opus100, de-fr: opus100, de-ru: opus100,
      ru-ar: opus100, ru-zh: opus100, ru-nl: opus100, ru-fr: opus100, ru-de: opus100
    }
  unsupervised:
    test: {
      en-nl: iwslt14, nl-en: iwslt14, en-pt: opus100, pt-en: opus100, en-pl: wmt20, pl-en: wmt20
    }
  nat:
    students:  # Gu and Kong's
      network: {dropout: 0.3}
      training: {steps: 300000, update_tokens: 131072, batch_tokens: 4096, learning_rate: 5.0e-4, warmup: 10000, decay: inverse_sqrt, betas: [0.9, 0.999], clip_norm: 2.4, select: bleu, patience: 10, average: 5}
    shards: 16
    directions:
      en-de: &wmt14 {train: [europarl, common_crawl, news_commentary], dev: wmt13, test: wmt14}
      de-en: *wmt14
  ablation:
    <<: &ablation {<<: *wmt14, direction: en-de, held_out: [wmt13, wmt14], decoding: {beam: 4, length_penalty: 0.6}}
    rows: {Transformer: &seeds {seeds: [1, 2, 3, 4]}, PBD-MT: *seeds}  # enough for the central claim
  global_distillation: {<<: *ablation, mask_ratios: [0.1, 0.2, 0.3, 0.5]}
  dual_transfer: &estonian {direction: et-en, parent: de-en, train: [europarl, rapid, paracrawl], dev: wmt18_dev, test: wmt18}
  dual_transfer_size: {<<: *estonian, sizes: [0, 1000, 5000, 10000, 50000, 100000, 500000, 1000000]}
  dual_transfer_directions:
    directions:
      tr-en: {<<: *tr, parent: de-en}
      en-et: {<<: *et, parent: en-de}
      en-tr: {<<: *tr, parent: en-de}
      fr-es: {parent: de-en, train: fr_es_news, dev: wmt12, test: wmt13}
  dual_transfer_bt: {<<: *estonian, direction: en-et, parent: en-de, amounts: [4000000, 130000000], shards: 16, longer: {training: {steps: 200000}}}
  dual_transfer_domain:
    direction: de-en
    train: medical_train
    dev: medical_dev
    test: medical
    monolingual: {de: medical_train, en: medical_train}
  triangular: {direction: fr-de, pivot: en, train: news_commentary, dev: wmt11, test: wmt12}
  cemat_ablation:
    finetuning: *finetuning
    directions: {en-kk: *kk, kk-en: *kk, en-et: *et, et-en: *et}
  cemat_bt:
    finetuning: *finetuning
    directions:
      en-ro: &ro {train: [europarl, setimes], dev: wmt16_dev, test: wmt16}
      ro-en: *ro
    back_translated: {ro-en: news_crawl}
    amount: 2000000
    shards: 8
  cemat_nat:
    students:  # CeMAT's
      network: {dropout: 0.3}
      training: {steps: 300000, update_tokens: 32768, batch_tokens: 4096, learning_rate: 5.0e-4, warmup: 10000, decay: inverse_sqrt, betas: [0.9, 0.999], select: bleu, patience: 10}
    shards: 16
    tasks:
      iwslt14-en-de: &ted {direction: en-de, train: iwslt14_train, dev: iwslt14_dev, test: iwslt14}
      iwslt14-de-en: {<<: *ted, direction: de-en}
      wmt16-en-ro: {<<: *ro, direction: en-ro}
      wmt16-ro-en: {<<: *ro, direction: ro-en}
      wmt14-en-de: {<<: *wmt14, direction: en-de, distilled: true}
      wmt14-de-en: {<<: *wmt14, direction: de-en, distilled: true}
  pretraining:
    finetuning: *finetuning
    directions: {en-tr: *tr, tr-en: *tr}

figures:
  mask_matrix:
    model: lm
    sentences: [{en: A dog swims., de: Ein Hund schwimmt.}]
  token_probabilities: {model: lm}
