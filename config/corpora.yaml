# The corpus catalogue. Any study can use these names; docs/studies.md gives the format.

multi30k_train:
  sentences: 29000
  credit: &multi30k >-
    Multi30k (Elliott et al. 2016, 2017; Barrault et al. 2018), with English from Flickr30K
    (Young et al. 2014). For non-commercial research.
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.en.gz
      sha256: d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.de.gz
      sha256: 726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6
    fr:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.fr.gz
      sha256: 622e75069e9f4c577425c4f277116ce66e63a2401c0a2312d90073cb12379a3c
    cs:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.cs.gz
      sha256: a65adb8b32e3bc664f21ecba7a6e7f6950fd1f405e135f7c312faabdb6255077

multi30k_val:
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.en.gz
      sha256: 14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.de.gz
      sha256: f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a
    fr:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.fr.gz
      sha256: ca3106f1a72390591d25f6c45cb4cd39dec4cd3f123e099748a3ce5256c160e9
    cs:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.cs.gz
      sha256: b63226e05c4bd5dd6a42897d74b86a1b9d2c31498252c572b1ea7f7996927fcc

test_2016_flickr:
  sentences: 1000
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.en.gz
      sha256: 611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.de.gz
      sha256: 9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8
    fr:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.fr.gz
      sha256: 6d326e188d259fb1d04ac19eae3af956559b3a0b93d7635e56c90987c40c8b90
    cs:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.cs.gz
      sha256: 200a4a74cc9560f051924abb9803be008d1908d77f747e9141aeb86dfd2797f1

test_2017_flickr:
  sentences: 1000
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2017_flickr.en.gz
      sha256: 76a444ee25172e72695cddb13ae4a3bda59430617be88e0bb46b60504f054074
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2017_flickr.de.gz
      sha256: a2c89666db00c495cd8513b9d708d5a3acc205d7de312ef2bf5fb7ebc1540aee
    fr:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2017_flickr.fr.gz
      sha256: 3ba671ceb2299f3304ffafefea7a833d08632fbaf0ba18546f8a2ec2391af496

test_2017_mscoco:
  sentences: 461
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2017_mscoco.en.gz
      sha256: aab300bfb4427697987e02cd0aacd44bfe8aa50456231b6474c08038bbed2b58
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2017_mscoco.de.gz
      sha256: 799e4854c25d601cb6cb6be29eabe5667734c61ace2f495e03e429031a0bc338
    fr:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2017_mscoco.fr.gz
      sha256: 754f3072ba9f124569ba5258b32730fc1d214bbf8e0c6dfb2b74401676220db0

test_2018_flickr:
  sentences: 1071
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2018_flickr.en.gz
      sha256: ef4f4844037d4c5dea75c9a8ed5fd78905967a26f67c255e230cc9780032654d
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2018_flickr.de.gz
      sha256: ddd0130c7d97482dc5197a02141dae8dd79f20f03586c480d675c09a32daf608
    fr:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2018_flickr.fr.gz
      sha256: fb2b83fcceb937a4f7e3e93c1c51c22aba92f1e342391e6b5ba392b16a920501
    cs:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2018_flickr.cs.gz
      sha256: 7d0a9db904f94c554a8c58049a9f3a5357c27f46cc3d710d70cb0b4a2585b8c2

tatoeba_test:
  credit: Tatoeba (tatoeba.org contributors; Tiedemann 2020). CC BY-NC-SA 4.0.
  files:
    en:
      url: https://raw.githubusercontent.com/Helsinki-NLP/OPUS-MT-testsets/ac0f19c0be3cb4e0d9450fcb2d7a9847c4bdd180/testsets/deu-eng/tatoeba-test-v2021-08-07.eng
      sha256: 5d0e3169914a5e3f4ca7bdec670880f2025385c5a7e29547d9cbd7992105e77f
    de:
      url: https://raw.githubusercontent.com/Helsinki-NLP/OPUS-MT-testsets/ac0f19c0be3cb4e0d9450fcb2d7a9847c4bdd180/testsets/deu-eng/tatoeba-test-v2021-08-07.deu
      sha256: a06d3300c05158e83bb5c1709a0bf5aecc2e28c895e66f03b1c914a7fdd8c8c6

multi30k_descriptions_1:
  sentences: 29000
  # Task 2: five further descriptions of each training image. The sides are not translations.
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.1.en.gz
      sha256: a0e057f07a9733199c0d755d77f6d583dc6f40a3180734b1130a216e2fdf3a3b
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.1.de.gz
      sha256: 0002241b52aba5160c08d644ea0d64a9bf46a2dfffcf619c9e3cdaa55b357004

multi30k_descriptions_2:
  sentences: 29000
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.2.en.gz
      sha256: d79dd70a9eafb2d1fe40151621278c4ae69b3c148c5052a53d7c7a41bf3ba023
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.2.de.gz
      sha256: ac7c29258b90aec0b64d677c5bfc831fc402e6296d0aa9cc7a3433ddbff85c37

multi30k_descriptions_3:
  sentences: 29000
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.3.en.gz
      sha256: 86e16fdcc699bcb6bca0f87c3cf1051f7de5ee3674dd588cedc5200194282749
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.3.de.gz
      sha256: ec5e6508813814aa31311b34e26e24f903dd7701f8d0668313259b7f975d7aa0

multi30k_descriptions_4:
  sentences: 29000
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.4.en.gz
      sha256: 3771b84e010ad6197806d2a1188cb07c12149e3e0d178dd5966dee5763733686
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.4.de.gz
      sha256: bcee8ac6eb47d8a7dc8cff47d9a0fbd80b4363cfda22021bacd297f9604221a4

multi30k_descriptions_5:
  sentences: 29000
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.5.en.gz
      sha256: 73988689307fe836994eae59735dc840c15da9775455fa76e6ed22606a042a91
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.5.de.gz
      sha256: dccb0ca6ff25e0b1f0d385f59fb809184e0db89622d88371725e3ec46d43bfc0

# Multi30k as most papers train on it and score it: lower-cased, normalised and in Moses tokens.

multi30k_train_tok:
  sentences: 29000
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/train.lc.norm.tok.en
      sha256: 08925f8e0572bcd5a006702fc5fe20e2d77c6917d4eebd576fc20de6693c2119
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/train.lc.norm.tok.de
      sha256: cb5a23529b65ec2061f1dc446192a9c37382b63cc75f81a0be59d34894b3a505

multi30k_val_tok:
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/val.lc.norm.tok.en
      sha256: 46573ce391ae227f1c72f873392436a20ef18e0a6d518098cfbd70b77c8572ec
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/val.lc.norm.tok.de
      sha256: 97232bd273eceb7207f689527386a97e4be2616b18ada47576bdaf96c8ae1f00

test_2016_flickr_tok:
  sentences: 1000
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/test_2016_flickr.lc.norm.tok.en
      sha256: 5b7f32627cf99eced828311b955dae9800bb52bc8b91cf8b6526829e605b29d2
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/test_2016_flickr.lc.norm.tok.de
      sha256: c6a33d39d48f9f510de147651316cd9d918e09ad0219df734a2f16b6baccacc4

test_2017_flickr_tok:
  sentences: 1000
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/test_2017_flickr.lc.norm.tok.en
      sha256: c9d1dfd7a26add989382e534af235af9f0f658b2a30e7eb0efdaf142496ee54f
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/test_2017_flickr.lc.norm.tok.de
      sha256: 02067e4a9402786a4fcb8c1b6f4307e4a5073ced64800abead5273b54f5f31f6

test_2017_mscoco_tok:
  sentences: 461
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/test_2017_mscoco.lc.norm.tok.en
      sha256: fe69ae004d71c42ead0301e70c57de5b1b6b5fb7f52210d42b22801e98e656f3
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/test_2017_mscoco.lc.norm.tok.de
      sha256: e2825990b8a4e5289d2cdba801d57c187810bab9b4f5d87a30c35800a0d871b6

test_2018_flickr_tok:
  sentences: 1071
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/test_2018_flickr.lc.norm.tok.en
      sha256: a66e25cbb8323d74a40873dcd222659f39e30ee7687a6ed5445833aed0673239
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/test_2018_flickr.lc.norm.tok.de
      sha256: 45ce6b121708adf538d3a8c71dc1acbcb1e0f2bca74ace8e58652f9ea5b96335

# WMT20's task of very low resources, from the copy that the organisers of WMT22 keep.

sorbian_train:
  sentences: 60000
  credit: &sorbian >-
    German and Upper Sorbian from the Witaj Sprachzentrum, the Sorbian Institute and LMU Munich
    (Fraser 2020; Libovický and Fraser 2021). For research use.
  files:
    hsb:
      url: https://raw.githubusercontent.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/3c71b5147b52adb9c2c8ab752babe53fa6690d5b/train.hsb-de.hsb.gz
      sha256: bb40fcd8727dae78fb09ec4b1138f6928967639d8144be723c57eddb2e5f32ff
    de:
      url: https://raw.githubusercontent.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/3c71b5147b52adb9c2c8ab752babe53fa6690d5b/train.hsb-de.de.gz
      sha256: 46c4fe2a1578af13c260f2617307ad398a18731bba46f880a4a0b4f6502859e4

sorbian_train_2021:
  sentences: 87521
  credit: *sorbian
  files:
    hsb:
      url: https://raw.githubusercontent.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/3c71b5147b52adb9c2c8ab752babe53fa6690d5b/train2021.hsb-de.hsb.gz
      sha256: 65df5eb8570aaba83bb11f974bb3b792a4c8731e5755faa8877c0397bcbdda86
    de:
      url: https://raw.githubusercontent.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/3c71b5147b52adb9c2c8ab752babe53fa6690d5b/train2021.hsb-de.de.gz
      sha256: c8a4382a6fe3f8c32907fdc4a0a2399f3ac0247002ac8884e3eb1e44c59c65c0

sorbian_devel:
  credit: *sorbian
  files:
    hsb:
      url: https://raw.githubusercontent.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/3c71b5147b52adb9c2c8ab752babe53fa6690d5b/devtest.tar.gz
      sha256: a8d86e122d237fa5c3f1b8c7a9ce0e9a34aa8e33227ecf879cb743c5fc72867c
      member: devel.hsb-de.hsb
    de:
      url: https://raw.githubusercontent.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/3c71b5147b52adb9c2c8ab752babe53fa6690d5b/devtest.tar.gz
      sha256: a8d86e122d237fa5c3f1b8c7a9ce0e9a34aa8e33227ecf879cb743c5fc72867c
      member: devel.hsb-de.de

sorbian_devel_test:
  sentences: 2000
  credit: *sorbian
  files:
    hsb:
      url: https://raw.githubusercontent.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/3c71b5147b52adb9c2c8ab752babe53fa6690d5b/devtest.tar.gz
      sha256: a8d86e122d237fa5c3f1b8c7a9ce0e9a34aa8e33227ecf879cb743c5fc72867c
      member: devel_test.hsb-de.hsb
    de:
      url: https://raw.githubusercontent.com/mariondimarco/WMT22_UnsupVeryLowResMT_Data/3c71b5147b52adb9c2c8ab752babe53fa6690d5b/devtest.tar.gz
      sha256: a8d86e122d237fa5c3f1b8c7a9ce0e9a34aa8e33227ecf879cb743c5fc72867c
      member: devel_test.hsb-de.de

# AmericasNLP 2021, from Spanish. The development and test sets are translated XNLI.

americasnlp_aym_train:
  sentences: 6531
  credit: >-
    AmericasNLP 2021 (Mager et al. 2021), with text from Global Voices, through OPUS (Tiedemann 2012). For research use.
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/aymara-spanish/train.es
      sha256: 6063e43a36c93afa7f703a33318f1476c68554fbac56dc07f2e4bc805eaac678
    aym:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/aymara-spanish/train.aym
      sha256: 42235fe66489bb6314bd1019e02d9b8d382e6c7f651298f0a1c8e4011a6714b9

americasnlp_aym_dev:
  credit: &americasnlp AmericasNLP 2021, by its organisers (Mager et al. 2021). For research use.
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/aymara-spanish/dev.es
      sha256: 4b5a11e297c59831859b0675740b3130f7db1af7c148d30bebd0101ae9abe1f2
    aym:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/aymara-spanish/dev.aym
      sha256: e1afd18536fb1a66612f4dbf5acea4fc71d527a0621c0e339734cafcce46ae0c

americasnlp_aym_test:
  credit: *americasnlp
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.es
      sha256: a30e58fe429dcaeaf17699e38e2e23ffc13722ae530c4c724f9855d26c73aa8f
    aym:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.aym
      sha256: 33cc5bd82230eb40d3fd30bbcf58c3f1cc4689e61f4cff0df0c22f8b439db5a3

americasnlp_bzd_train:
  sentences: 7508
  credit: >-
    AmericasNLP 2021 (Mager et al. 2021), with text from Feldman and Coto-Solano (2020). For research use.
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/bribri-spanish/train.es
      sha256: 65210214c8bfca708e1d037491b6fd9b4babbf0df54752ba47e4aaac9f2908c5
    bzd:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/bribri-spanish/train.bzd
      sha256: 22f1a52e3300d1565d455e6fd8c2f0a381709009123695117b16946cfbe7e783

americasnlp_bzd_dev:
  credit: *americasnlp
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/bribri-spanish/dev.es
      sha256: 4a93dac5d011718aae4b8dd5c17db8b1f17366d829a7d9590ca9ac953794b378
    bzd:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/bribri-spanish/dev.bzd
      sha256: 14b36cbe80e4ef61a8939496675c08cc7ae22c73392fea765cf4bbe4f6de9b14

americasnlp_bzd_test:
  credit: *americasnlp
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.es
      sha256: a30e58fe429dcaeaf17699e38e2e23ffc13722ae530c4c724f9855d26c73aa8f
    bzd:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.bzd
      sha256: 92c5124ecbe68be653e51aa91c5375c9baa1ea4e026a37396e07b87cbe6fdea2

americasnlp_cni_train:
  sentences: 3883
  credit: >-
    AmericasNLP 2021 (Mager et al. 2021), with text from Ortega et al. (2020),
    Cushimariano Romano and Sebastián (2008), and Mihas (2011). For research use.
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/ashaninka-spanish/train.es
      sha256: d86a5aecc2b9ea0e1ac684cb1984d8fb6420482c8d750d3ed58d04739348002e
    cni:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/ashaninka-spanish/train.cni
      sha256: dd528a5b61284dde62d1c957a8e7bdbad296f40cb9ed128b592e5aaa9bdf6d84

americasnlp_cni_dev:
  credit: *americasnlp
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/ashaninka-spanish/dev.es
      sha256: 5ea9455bee5e67f56db261a7969cf410a8f833305afc669cc6d5ee39ef7b10d3
    cni:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/ashaninka-spanish/dev.cni
      sha256: 90c85ba9bee92e3ff871e3128a6d2f376387978d108538f552d87874b9f35161

americasnlp_cni_test:
  credit: *americasnlp
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.es
      sha256: a30e58fe429dcaeaf17699e38e2e23ffc13722ae530c4c724f9855d26c73aa8f
    cni:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.cni
      sha256: 9927b2daa5a4d607945cfed06bfd83a83517fa455af31d0753e911d9a0a1e004

americasnlp_hch_train:
  sentences: 8966
  credit: >-
    AmericasNLP 2021 (Mager et al. 2021), with text from Mager et al. (2018). For research use.
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/wixarika-spanish/train.es
      sha256: ae9912c61984e6cd6552e15d68b47adcec4c3643c47ed74afd6c50a4135136a6
    hch:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/wixarika-spanish/train.hch
      sha256: f5cd835f25e11bb9f23a628c2b40e739cd36395d34054c16bf2c76b42585dc03

americasnlp_hch_dev:
  credit: *americasnlp
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/wixarika-spanish/dev.es
      sha256: bfdf73ecc6893f53c183a88a704e8d6652a98d2c57c57f739c0015a0815d3931
    hch:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/wixarika-spanish/dev.hch
      sha256: 3fcb208d682c0d8aefd590ff53c8fd72f4de3aee6917003fc829ad6aaf8b749c

americasnlp_hch_test:
  credit: *americasnlp
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.es
      sha256: a30e58fe429dcaeaf17699e38e2e23ffc13722ae530c4c724f9855d26c73aa8f
    hch:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.hch
      sha256: d03556a5cc49db184a619e4ae1e53e85360c0323fe0bc9310913bc5cd991b430

americasnlp_gn_train:
  sentences: 26032
  credit: >-
    AmericasNLP 2021 (Mager et al. 2021), with text from Chiruzzo et al. (2020). For research use.
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/guarani-spanish/train.es
      sha256: 6e32965d6959230c5b4caa3866301241d45b3d414de086b5d8072eccaa80faff
    gn:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/guarani-spanish/train.gn
      sha256: 26b918183bf3129ed930eb59c1fbeec7e82326ad7e6b90ac9cd3c1d48b751c4b

americasnlp_gn_dev:
  credit: *americasnlp
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/guarani-spanish/dev.es
      sha256: 4500fc904aaa18850f0a5d80d3907ad6451e69ed9f3e10515ca2143a3d9689e5
    gn:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/guarani-spanish/dev.gn
      sha256: 3945ada591b651de1b7f5c202b717949ca5fe8bfad4223fe2ce4b51a276b37fc

americasnlp_nah_train:
  sentences: 16145
  credit: >-
    AmericasNLP 2021 (Mager et al. 2021), with text from Gutierrez-Vasques et al. (2016). For research use.
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/nahuatl-spanish/train.es
      sha256: 66625048d2c5c4bef3adda1b6ae9986e585469b0f5c6e1a7274fad2e10707c3a
    nah:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/nahuatl-spanish/train.nah
      sha256: f41df0f2227eca674cac761e0926ac5e0fd1449ee70022a698e0cb0a0f9ea3d2

americasnlp_nah_dev:
  credit: *americasnlp
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/nahuatl-spanish/dev.es
      sha256: afa6a92c63c2d80282fae18124aea8ac238528f7da0149363a69b1caa329182d
    nah:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/nahuatl-spanish/dev.nah
      sha256: 44a5b439a483d31ab66e6589bf6612d4f84754535c363b0f7af111675fa05bae

americasnlp_tar_train:
  sentences: 14720
  credit: *americasnlp
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/raramuri-spanish/train.es
      sha256: 2d06c4735569548b1d2acde150d851a023f2f6f659237c4e206f4a715efbf418
    tar:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/raramuri-spanish/train.tar
      sha256: 6b65d3dc3384fe901032d4cfef83bba09df548f9d00421b9268d0e73684e8402

americasnlp_tar_dev:
  credit: *americasnlp
  files:
    es:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/raramuri-spanish/dev.es
      sha256: 3386ac0f1e5d27c30dece6233ad74fb13e7cdf68ad3ec3bf695f71d78dc406ad
    tar:
      url: https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/raramuri-spanish/dev.tar
      sha256: a24ec7eacb1fd2cfc62e9598b9f335d18e4d509117f028ac259806bd5d05e231

# Test and development sets. Their addresses, members and checksums are those that sacreBLEU uses.

wmt11:
  credit: &wmt The WMT shared tasks, by their organisers. For research use.
  sets:
    - url: https://statmt.org/wmt11/test.tgz
      md5: "b0c9680adf32d394aefc2b24e3a5937e"
      member: "newstest2011-src.{language}.sgm"
      format: sgml
      covers: [fr-de]

wmt12:
  credit: *wmt
  sets:
    - url: https://statmt.org/wmt12/test.tgz
      md5: "608232d34ebc4ba2ff70fead45674e47"
      member: "test/newstest2012-src.{language}.sgm"
      format: sgml
      covers: [en-es, fr-es, fr-de]

wmt13:
  credit: *wmt
  sets:
    - url: https://statmt.org/wmt13/test.tgz
      md5: "48eca5d02f637af44e85186847141f67"
      member: "test/newstest2013-src.{language}.sgm"
      format: sgml
      covers: [en-de, en-es, en-fr, fr-es]

wmt14:
  sentences: {de-en: 3003, fr-en: 3003}
  credit: *wmt
  sets:
    # The full sets, of 3,003 lines.
    - url: https://statmt.org/wmt14/test-full.tgz
      md5: "a8cd784e006feb32ac6f3d9ec7eb389a"
      member: "test-full/newstest2014-{first}{second}-{role}.{language}.sgm"
      format: sgml
      covers: [de-en, fr-en]
    - url: https://statmt.org/wmt14/test-full.tgz
      md5: "a8cd784e006feb32ac6f3d9ec7eb389a"
      member: "test-full/newstest2014-{second}{first}-{role}.{language}.sgm"
      format: sgml
      covers: [en-de, en-fr]

wmt16:
  credit: *wmt
  sets:
    - url: https://data.statmt.org/wmt16/translation-task/test.tgz
      md5: "3d809cd0c2c86adb2c67034d15c4e446"
      member: "test/newstest2016-{first}{second}-{role}.{language}.sgm"
      format: sgml
      covers: [en-ro, ro-en, en-tr, tr-en, en-fi, fi-en]

wmt17:
  credit: *wmt
  sets:
    - url: https://data.statmt.org/wmt17/translation-task/test.tgz
      md5: "86a1724c276004aa25455ae2a04cef26"
      member: "test/newstest2017-{first}{second}-{role}.{language}.sgm"
      format: sgml
      covers: [en-tr, tr-en, en-fi, fi-en, en-lv, lv-en]

wmt18:
  credit: *wmt
  sets:
    - url: https://data.statmt.org/wmt18/translation-task/test.tgz
      md5: "f996c245ecffea23d0006fa4c34e9064"
      member: "test/newstest2018-{first}{second}-{role}.{language}.sgm"
      format: sgml
      covers: [en-et, et-en, en-cs, en-de]

wmt19:
  credit: *wmt
  sets:
    - url: https://data.statmt.org/wmt19/translation-task/test.tgz
      md5: "84de7162d158e28403103b01aeefc39a"
      member: "sgm/newstest2019-{first}{second}-{role}.{language}.sgm"
      format: sgml
      covers: [en-kk, kk-en, en-cs, en-de]

wmt20:
  credit: *wmt
  sets:
    - url: https://data.statmt.org/wmt20/translation-task/test.tgz
      md5: "3b1f777cfd2fb15ccf66e9bfdb2b1699"
      member: "sgm/newstest2020-{first}{second}-{role}.{language}.sgm"
      format: sgml
      covers: [en-pl, pl-en]

wmt16_dev:
  credit: *wmt
  sets:
    - url: https://data.statmt.org/wmt16/translation-task/dev.tgz
      md5: "4a3dc2760bb077f4308cce96b06e6af6"
      member: "dev/newsdev2016-{first}{second}-{role}.{language}.sgm"
      format: sgml
      covers: [en-ro, ro-en]

wmt17_dev:
  credit: *wmt
  sets:
    - url: https://data.statmt.org/wmt17/translation-task/dev.tgz
      md5: "9b1aa63c1cf49dccdd20b962fe313989"
      member: "dev/newsdev2017-{first}{second}-{role}.{language}.sgm"
      format: sgml
      covers: [en-lv, lv-en]

wmt18_dev:
  credit: *wmt
  sets:
    - url: https://data.statmt.org/wmt18/translation-task/dev.tgz
      md5: "486f391da54a7a3247f02ebd25996f24"
      member: "dev/newsdev2018-{first}{second}-{role}.{language}.sgm"
      format: sgml
      covers: [en-et, et-en]

wmt19_dev:
  credit: *wmt
  sets:
    - url: https://data.statmt.org/wmt19/translation-task/dev.tgz
      md5: "f2ec7af5947c19e0cacb3882eb208002"
      member: "dev/newsdev2019-{first}{second}-{role}.{language}.sgm"
      format: sgml
      covers: [en-kk, kk-en]

# From here on, no address has been tried. `check_sources` tries them. The checksums are those that
# TensorFlow Datasets publishes, and the further addresses are those of Hugging Face's WMT datasets.

opus100:
  credit: &opus100 OPUS-100 (Zhang et al. 2020), from OPUS (Tiedemann 2012). Each part keeps its own terms.
  sets:
    - url: https://object.pouta.csc.fi/OPUS-100/v1.0/opus-100-corpus-zeroshot-v1.0.tar.gz
      member: "opus-100-corpus/v1.0/zero-shot/{first}-{second}/opus.{first}-{second}-test.{language}"
      covers: [
        ar-de, ar-fr, ar-nl, ar-ru, ar-zh, de-fr, de-nl, de-ru, de-zh, fr-nl, fr-ru, fr-zh, nl-ru,
        nl-zh, ru-zh
      ]
    - url: https://object.pouta.csc.fi/OPUS-100/v1.0/opus-100-corpus-{first}-{second}-v1.0.tar.gz
      member: "opus-100-corpus/v1.0/supervised/{first}-{second}/opus.{first}-{second}-test.{language}"
      covers: [en-pt]

iwslt14:
  sentences: {de-en: 6750}
  credit: &iwslt TED talks, from WIT3 (Cettolo et al. 2012) and IWSLT 2014. CC BY-NC-ND.
  sets:
    # dev2010, TEDX dev2012 and tst2010 to 2012 together, as is usual.
    - url: http://dl.fbaipublicfiles.com/fairseq/data/iwslt14/de-en.tgz
      member: "de-en/IWSLT14.*.de-en.{language}.xml"
      format: sgml
      covers: [de-en]
    - url: https://wit3.fbk.eu/archive/2014-01/texts/nl/en/nl-en.tgz
      member: "nl-en/IWSLT14.TED.tst2012.nl-en.{language}.xml"
      format: sgml
      manual: Get the 2014-01 archive from wit3.fbk.eu, and take nl-en.tgz out of it.
      held_out_of_all: false  # or all English text would wait for that download
      covers: [nl-en]

# Training text.

iwslt14_train:
  credit: *iwslt
  sentences: {de-en: 170000}
  sets:
    - url: http://dl.fbaipublicfiles.com/fairseq/data/iwslt14/de-en.tgz
      member: "de-en/train.tags.de-en.{language}"
      format: ted
      covers: [de-en]

europarl:
  credit: Europarl (Koehn 2005), as WMT distributes it. No known restrictions.
  sentences: {
    cs-en: 650000, de-en: 1900000, es-en: 2000000, fr-en: 2000000, et-en: 650000, fi-en: 1900000,
    lv-en: 640000, ro-en: 400000
  }
  sets:
    - url: https://statmt.org/wmt13/training-parallel-europarl-v7.tgz
      sha256: 0224c7c710c8a063dfd893b0cc0830202d61f4c75c17eb8e31836103d27d96e7
      repacked_url: https://huggingface.co/datasets/wmt/wmt13/resolve/main-zip/training-parallel-europarl-v7.zip
      member: "training/europarl-v7.{first}-{second}.{language}"
      covers: [cs-en, de-en, es-en, fr-en]
    - url: https://data.statmt.org/wmt18/translation-task/training-parallel-ep-v8.tgz
      repacked_url: https://huggingface.co/datasets/wmt/wmt18/resolve/main-zip/translation-task/training-parallel-ep-v8.zip
      member: "training/europarl-v8.{first}-{second}.{language}"
      covers: [et-en, fi-en]
    - url: https://statmt.org/europarl/v7/{first}-{second}.tgz
      member: "europarl-v7.{first}-{second}.{language}"
      covers: [lv-en, ro-en]

common_crawl:
  credit: *wmt
  sentences: {cs-en: 160000, de-en: 2400000, fr-en: 3200000}
  sets:
    - url: https://statmt.org/wmt13/training-parallel-commoncrawl.tgz
      sha256: c7a74e2ea01ac6c920123108627e35278d4ccb5701e15428ffa34de86fa3a9e5
      repacked_url: https://huggingface.co/datasets/wmt/wmt13/resolve/main-zip/training-parallel-commoncrawl.zip
      member: "commoncrawl.{first}-{second}.{language}"
      covers: [cs-en, de-en, fr-en]

news_commentary:
  credit: *wmt
  sentences: {cs-en: 150000, de-en: 200000, fr-en: 180000, en-kk: 10000, de-fr: 250000, es-fr: 300000}
  sets:
    - url: https://statmt.org/wmt14/training-parallel-nc-v9.tgz
      sha256: cb8953f292298e6877ae433c98912b927cb0766b303f4540512ddd286c748485
      repacked_url: https://huggingface.co/datasets/wmt/wmt14/resolve/main-zip/training-parallel-nc-v9.zip
      member: "training/news-commentary-v9.{first}-{second}.{language}"
      covers: [cs-en, de-en, fr-en]
    - url: https://data.statmt.org/news-commentary/v14/training/news-commentary-v14.en-kk.tsv.gz
      sha256: bc0fdd1dd040c53409ace60c019a8a58450a36f128bc1e4263fcb5d4fc1bf0cb
      format: tsv
      covers: [en-kk]
    - url: https://data.statmt.org/news-commentary/v14/training/news-commentary-v14.de-fr.tsv.gz
      sha256: 31a7735fe2ae6d6841847fdebb5aed03d5da1c15500695154d3c35d40c29cb09
      format: tsv
      covers: [de-fr]
    - url: https://data.statmt.org/news-commentary/v14/training/news-commentary-v14.es-fr.tsv.gz
      format: tsv
      covers: [es-fr]

united_nations:
  credit: *wmt
  sentences: {fr-en: 13000000}
  sets:
    - url: https://statmt.org/wmt13/training-parallel-un.tgz
      repacked_url: https://huggingface.co/datasets/wmt/wmt13/resolve/main-zip/training-parallel-un.zip
      member: "un/undoc.2000.{first}-{second}.{language}"
      covers: [fr-en]

giga_fren:
  credit: *wmt
  sentences: {fr-en: 22000000}
  sets:
    - url: https://statmt.org/wmt10/training-giga-fren.tar
      repacked_url: https://huggingface.co/datasets/wmt/wmt10/resolve/main-zip/training-giga-fren.zip
      member: "giga-fren.release2.fixed.{language}.gz"
      covers: [fr-en]

wiki_titles:
  credit: Wikipedia titles, as WMT distributes them. CC BY-SA.
  sentences: {kk-en: 120000, cs-en: 360000, de-en: 1300000}
  sets:
    - url: https://data.statmt.org/wikititles/v1/wikititles-v1.kk-en.tsv.gz
      sha256: 6117eb91ca5538298c15fb366fb7f15e5294c12ef7993f249f307f93c52ae504
      second_url: https://huggingface.co/datasets/wmt/wikititles/resolve/main/v1/wikititles-v1.kk-en.tsv.gz
      format: tsv
      covers: [kk-en]
    - url: https://data.statmt.org/wikititles/v1/wikititles-v1.cs-en.tsv.gz
      sha256: 54c9899b3cf897aaa520645436843d57e36ba9cce22f2c544a63a62493e18002
      second_url: https://huggingface.co/datasets/wmt/wikititles/resolve/main/v1/wikititles-v1.cs-en.tsv.gz
      format: tsv
      covers: [cs-en]
    - url: https://data.statmt.org/wikititles/v1/wikititles-v1.de-en.tsv.gz
      sha256: 24b0222ee87b6b8b3142c92f1b6f3c49374503fb066c46f190f00bf717a67102
      second_url: https://huggingface.co/datasets/wmt/wikititles/resolve/main/v1/wikititles-v1.de-en.tsv.gz
      format: tsv
      covers: [de-en]

setimes:
  credit: SETimes (Tyers and Alperen 2010), from OPUS (Tiedemann 2012). CC BY-SA 3.0.
  sentences: {en-ro: 210000, en-tr: 207000}
  sets:
    - url: https://object.pouta.csc.fi/OPUS-SETIMES/v2/moses/{first}-{second}.txt.zip
      member: "*.{language}"
      covers: [en-ro, en-tr]

rapid:
  credit: Press releases of the EU, from Tilde MODEL (Rozis and Skadiņš 2017). CC BY.
  sentences: {de-en: 1300000, en-et: 230000, en-fi: 580000}
  sets:
    - url: https://data.statmt.org/wmt18/translation-task/rapid2016.tgz
      repacked_url: https://huggingface.co/datasets/wmt/wmt18/resolve/main-zip/translation-task/rapid2016.zip
      member: "rapid2016.{first}-{second}.{language}"
      covers: [de-en, en-et, en-fi]

paracrawl:
  credit: ParaCrawl (Bañón et al. 2020). CC0 for the packaging.
  sentences: {en-et: 1300000, en-cs: 6000000, en-de: 31000000}
  sets:
    - url: https://s3.amazonaws.com/web-language-models/paracrawl/release1/paracrawl-release1.{first}-{second}.zipporah0-dedup-clean.tgz
      member: "paracrawl-release1.{first}-{second}.zipporah0-dedup-clean.{language}"
      covers: [en-et]
    - url: https://s3.amazonaws.com/web-language-models/paracrawl/release3/en-cs.bicleaner07.tmx.gz
      sha256: 404bd17f9988f74f6544f7f9762bfbc4e52f7532779c28187e34dc8a5176960e
      format: tmx
      covers: [en-cs]
    - url: https://s3.amazonaws.com/web-language-models/paracrawl/release3/en-de.bicleaner07.tmx.gz
      sha256: fbeef288e4f1d294534be3afbf43469cf59938553436108d717873c1c50d34c7
      format: tmx
      covers: [en-de]

dcep:
  credit: The Digital Corpus of the European Parliament, as WMT distributes it. For research use.
  sentences: {lv-en: 3500000}
  sets:
    - url: https://data.statmt.org/wmt17/translation-task/dcep.lv-en.v1.tgz
      repacked_url: https://huggingface.co/datasets/wmt/wmt17/resolve/main-zip/translation-task/dcep.lv-en.v1.zip
      member: "dcep.en-lv/dcep.{language}"
      covers: [lv-en]

opus100_train:
  credit: *opus100
  sentences: 1000000  # at most
  sets:
    - url: https://object.pouta.csc.fi/OPUS-100/v1.0/opus-100-corpus-{first}-{second}-v1.0.tar.gz
      member: "opus-100-corpus/v1.0/supervised/{first}-{second}/opus.{first}-{second}-train.{language}"
      covers: [
        af-en, ar-en, be-en, bg-en, cs-en, de-en, el-en, en-eo, en-es, en-et, en-fi, en-fr, en-gu,
        en-he, en-hi, en-it, en-ja, en-ka, en-kk, en-ko, en-lt, en-lv, en-mn, en-ms, en-mt, en-my,
        en-ro, en-ru, en-sr, en-tr, en-vi, en-zh
      ]

news_crawl:
  credit: *wmt
  sentences: 20000000  # a guess, for each language
  sets:
    - url: https://data.statmt.org/news-crawl/{language}/news.2019.{language}.shuffled.deduped.gz
      covers: [
        bg, cs, de, el, en, es, et, fi, fr, gu, hi, it, ja, kk, lt, lv, ro, ru, sr, tr, zh, nl, pl,
        pt
      ]

emea:
  credit: Documents of the European Medicines Agency, from OPUS (Tiedemann 2012).
  sentences: 1100000
  sets:
    - url: https://object.pouta.csc.fi/OPUS-EMEA/v3/moses/{first}-{second}.txt.zip
      member: "*.{language}"
      covers: [de-en]

pc32:
  credit: &mrasp >-
    PC32 (Lin et al. 2020) and MC24 (Pan et al. 2021), as mRASP2 released them. Their sources keep
    their own terms.
  sentences: {
    en-af: 42429, en-ar: 1214899, en-be: 25589, en-bg: 3167655, en-cs: 941130, en-de: 4757989,
    en-el: 1370303, en-eo: 67578, en-es: 2161760, en-et: 2320087, en-fi: 4027834, en-fr: 40028795,
    en-gu: 11671, en-he: 335511, en-hi: 1574536, en-it: 2113618, en-ja: 2076190, en-ka: 200604,
    en-kk: 128087, en-ko: 1475641, en-lt: 2384836, en-lv: 5530718, en-mn: 30733, en-ms: 1636606,
    en-mt: 177244, en-my: 29015, en-ro: 790928, en-ru: 1849235, en-sr: 136898, en-tr: 388226,
    en-vi: 3227587, en-zh: 26195360
  }
  release:
    # Not bin_parallel_ras, whose words are substituted already.
    lists: [https://lf3-nlp-opensource.bytetos.com/obj/nlp-opensource/acl2021/mrasp2/bin_parallel/download.sh]
    dictionary: &bpe_vocab https://lf3-nlp-opensource.bytetos.com/obj/nlp-opensource/acl2021/mrasp2/bpe_vocab
    covers: [
      en-af, en-ar, en-be, en-bg, en-cs, en-de, en-el, en-eo, en-es, en-et, en-fi, en-fr, en-gu,
      en-he, en-hi, en-it, en-ja, en-ka, en-kk, en-ko, en-lt, en-lv, en-mn, en-ms, en-mt, en-my,
      en-ro, en-ru, en-sr, en-tr, en-vi, en-zh
    ]

mc24:
  credit: *mrasp
  sentences: {
    bg: 37870628, cs: 75808960, de: 319938740, el: 4178943, en: 224446700, es: 17632409,
    et: 4978345, fi: 19954908, fr: 85274195, gu: 530747, hi: 6240797, it: 39170950, ja: 3250665,
    kk: 1853728, lt: 2446627, lv: 10942229, ro: 20094801, ru: 89373208, sr: 3801560, tr: 16337598,
    zh: 4238918, nl: 1177713, pl: 3404714, pt: 9103090
  }
  release:
    lists:
      - https://lf3-nlp-opensource.bytetos.com/obj/nlp-opensource/acl2021/mrasp2/bin_mono_split_a/download.sh
      - https://lf3-nlp-opensource.bytetos.com/obj/nlp-opensource/acl2021/mrasp2/bin_mono_split_b/download.sh
      - https://lf3-nlp-opensource.bytetos.com/obj/nlp-opensource/acl2021/mrasp2/bin_mono_split_c/download.sh
      - https://lf3-nlp-opensource.bytetos.com/obj/nlp-opensource/acl2021/mrasp2/bin_mono_split_d/download.sh
      - https://lf3-nlp-opensource.bytetos.com/obj/nlp-opensource/acl2021/mrasp2/bin_mono_split_e/download.sh
      - https://lf3-nlp-opensource.bytetos.com/obj/nlp-opensource/acl2021/mrasp2/bin_mono_de_fr_en/download.sh
      - https://lf3-nlp-opensource.bytetos.com/obj/nlp-opensource/acl2021/mrasp2/bin_mono_nl_pl_pt/download.sh
    dictionary: *bpe_vocab
    covers: [
      bg, cs, de, el, en, es, et, fi, fr, gu, hi, it, ja, kk, lt, lv, ro, ru, sr, tr, zh, nl, pl, pt
    ]
