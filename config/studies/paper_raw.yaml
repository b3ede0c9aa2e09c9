# For when mRASP2's host fails. Its text is like PC32 and MC24, but neither the same nor as large.
extends: paper_own
description: The paper's own systems, on text from WMT, OPUS and News Crawl.

multilingual:
  released_vocabulary: null
  vocabulary: {size: 64000, sample: 100000}
  parallel: {
    en-af: opus100_train, en-ar: opus100_train, en-be: opus100_train, en-bg: opus100_train,
    en-cs: opus100_train, en-de: [opus100_train, europarl, common_crawl, news_commentary],
    en-el: opus100_train, en-eo: opus100_train, en-es: [opus100_train, europarl],
    en-et: [opus100_train, europarl, rapid, paracrawl], en-fi: [opus100_train, europarl, rapid],
    en-fr: [giga_fren, united_nations, europarl, common_crawl, news_commentary],
    en-gu: opus100_train, en-he: opus100_train, en-hi: opus100_train, en-it: opus100_train,
    en-ja: opus100_train, en-ka: opus100_train, en-kk: opus100_train, en-ko: opus100_train,
    en-lt: opus100_train, en-lv: [opus100_train, europarl, dcep], en-mn: opus100_train,
    en-ms: opus100_train, en-mt: opus100_train, en-my: opus100_train,
    en-ro: [opus100_train, europarl, setimes], en-ru: opus100_train, en-sr: opus100_train,
    en-tr: [opus100_train, setimes], en-vi: opus100_train, en-zh: opus100_train
  }
  monolingual: {
    bg: news_crawl, cs: news_crawl, de: news_crawl, el: news_crawl, en: news_crawl, es: news_crawl,
    et: news_crawl, fi: news_crawl, fr: news_crawl, gu: news_crawl, hi: news_crawl, it: news_crawl,
    ja: news_crawl, kk: news_crawl, lt: news_crawl, lv: news_crawl, ro: news_crawl, ru: news_crawl,
    sr: news_crawl, tr: news_crawl, zh: news_crawl, nl: news_crawl, pl: news_crawl, pt: news_crawl
  }
