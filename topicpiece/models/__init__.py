"""The topic models: a module or a folder each, and one line here."""

BUILT_IN = {
    "admixture": "admixture:Admixture",
    "prodlda": "prodlda:ProdLDA",
    "combined_tm": "combined_tm:CombinedTM",
    "zeroshot_tm": "zeroshot_tm:ZeroShotTM",
    "lda": "lda:LDA",
    "dmr": "dmr:DMR",
    "hlda": "hlda:HLDA",
    "hdp": "hdp:HDP",
    "ntm": "ntm:NTM",
    "source_lda": "hdp:SourceLDA",
    "inttm": "hdp:IntTM",
    "sawetm": "sawetm:SawETM",
    "ntsntm": "ntsntm:NTSNTM",
    "vrtm": "vrtm:VRTM",
    "etm": "etm:ETM",
    "ecrtm": "ecrtm:ECRTM",
    "fastopic": "fastopic:FASTopic",
}
