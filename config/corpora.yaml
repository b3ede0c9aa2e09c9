# The corpus catalogue. Any study can use these names; docs/studies.md gives the format.

multi30k_train:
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
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.2.en.gz
      sha256: d79dd70a9eafb2d1fe40151621278c4ae69b3c148c5052a53d7c7a41bf3ba023
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.2.de.gz
      sha256: ac7c29258b90aec0b64d677c5bfc831fc402e6296d0aa9cc7a3433ddbff85c37

multi30k_descriptions_3:
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.3.en.gz
      sha256: 86e16fdcc699bcb6bca0f87c3cf1051f7de5ee3674dd588cedc5200194282749
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.3.de.gz
      sha256: ec5e6508813814aa31311b34e26e24f903dd7701f8d0668313259b7f975d7aa0

multi30k_descriptions_4:
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.4.en.gz
      sha256: 3771b84e010ad6197806d2a1188cb07c12149e3e0d178dd5966dee5763733686
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.4.de.gz
      sha256: bcee8ac6eb47d8a7dc8cff47d9a0fbd80b4363cfda22021bacd297f9604221a4

multi30k_descriptions_5:
  credit: *multi30k
  files:
    en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.5.en.gz
      sha256: 73988689307fe836994eae59735dc840c15da9775455fa76e6ed22606a042a91
    de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/raw/train.5.de.gz
      sha256: dccb0ca6ff25e0b1f0d385f59fb809184e0db89622d88371725e3ec46d43bfc0
