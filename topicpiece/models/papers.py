"""How a paper describes each built-in model, and the works that it cites."""

_LDA = (
    "Blei et al. 2003",
    "Blei, D. M., Ng, A. Y. and Jordan, M. I. (2003). Latent Dirichlet allocation. Journal of "
    "Machine Learning Research 3, 993–1022.",
)
_DMR = (
    "Mimno and McCallum 2008",
    "Mimno, D. and McCallum, A. (2008). Topic models conditioned on arbitrary features with "
    "Dirichlet-multinomial regression. Proceedings of UAI, 411–418.",
)
_PRODLDA = (
    "Srivastava and Sutton 2017",
    "Srivastava, A. and Sutton, C. (2017). Autoencoding variational inference for topic models. "
    "Proceedings of ICLR.",
)
_COMBINED = (
    "Bianchi, Terragni and Hovy 2021",
    "Bianchi, F., Terragni, S. and Hovy, D. (2021). Pre-training is a hot topic: Contextualized "
    "document embeddings improve topic coherence. Proceedings of ACL-IJCNLP, 759–766.",
)
_ZERO_SHOT = (
    "Bianchi et al. 2021",
    "Bianchi, F., Terragni, S., Hovy, D., Nozza, D. and Fersini, E. (2021). Cross-lingual "
    "contextualized topic models with zero-shot learning. Proceedings of EACL, 1676–1683.",
)
_HLDA = (
    "Blei et al. 2003",
    "Blei, D. M., Griffiths, T. L., Jordan, M. I. and Tenenbaum, J. B. (2003). Hierarchical topic "
    "models and the nested Chinese restaurant process. Advances in Neural Information Processing "
    "Systems 16.",
)
_HDP = (
    "Teh et al. 2006",
    "Teh, Y. W., Jordan, M. I., Beal, M. J. and Blei, D. M. (2006). Hierarchical Dirichlet "
    "processes. Journal of the American Statistical Association 101, 1566–1581.",
)
_NTM = (
    "Wallach 2008",
    "Wallach, H. M. (2008). Structured topic models for language. PhD thesis, University of "
    "Cambridge.",
)
_SOURCE = (
    "Wood et al. 2017",
    "Wood, J., Tan, P., Wang, W. and Arnold, C. (2017). Source-LDA: Enhancing probabilistic topic "
    "models using prior knowledge sources. Proceedings of ICDE.",
)
_INTTM = (
    "Wood et al. 2022",
    "Wood, J., Arnold, C. and Wang, W. (2022). A Bayesian topic model for human-evaluated "
    "interpretability. Proceedings of LREC.",
)
_SAWETM = (
    "Duan et al. 2021",
    "Duan, Z. et al. (2021). Sawtooth factorial topic embeddings guided gamma belief network. "
    "Proceedings of ICML.",
)
_NTSNTM = (
    "Chen et al. 2021",
    "Chen, Z. et al. (2021). Tree-structured topic modeling with nonparametric neural variational "
    "inference. Proceedings of ACL-IJCNLP, 2343–2353.",
)
_VRTM = (
    "Rezaee and Ferraro 2020",
    "Rezaee, M. and Ferraro, F. (2020). A discrete variational recurrent topic model without the "
    "reparametrization trick. Advances in Neural Information Processing Systems 33.",
)
_ETM = (
    "Dieng et al. 2020",
    "Dieng, A. B., Ruiz, F. J. R. and Blei, D. M. (2020). Topic modeling in embedding spaces. "
    "Transactions of the Association for Computational Linguistics 8, 439–453.",
)
_ECRTM = (
    "Wu et al. 2023",
    "Wu, X., Dong, X., Nguyen, T. and Luu, A. T. (2023). Effective neural topic modeling with "
    "embedding clustering regularization. Proceedings of ICML.",
)
_FASTOPIC = (
    "Wu et al. 2024",
    "Wu, X., Nguyen, T., Zhang, D. C., Wang, W. Y. and Luu, A. T. (2024). FASTopic: Pretrained "
    "transformer is a fast, adaptive, stable, and transferable topic model. Advances in Neural "
    "Information Processing Systems 37.",
)

# Each has a phrase, in which {} is the citation, and then the citation and its reference.
PAPERS = {
    "admixture": (
        "a mixture of topics as in latent Dirichlet allocation ({}), estimated by expectation "
        "maximisation from clusters of the documents",
        *_LDA,
    ),
    "lda": ("latent Dirichlet allocation ({}), estimated by collapsed Gibbs sampling", *_LDA),
    "dmr": ("a topic model with Dirichlet-multinomial regression ({})", *_DMR),
    "prodlda": ("ProdLDA ({})", *_PRODLDA),
    "combined_tm": ("CombinedTM ({})", *_COMBINED),
    "zeroshot_tm": ("ZeroShotTM ({})", *_ZERO_SHOT),
    "hlda": ("hierarchical latent Dirichlet allocation ({})", *_HLDA),
    "hdp": ("a hierarchical Dirichlet process ({})", *_HDP),
    "ntm": ("a nonparametric topic model ({})", *_NTM),
    "source_lda": ("Source-LDA ({})", *_SOURCE),
    "inttm": ("IntTM ({})", *_INTTM),
    "sawetm": ("SawETM ({})", *_SAWETM),
    "ntsntm": ("nTSNTM ({})", *_NTSNTM),
    "vrtm": ("VRTM ({})", *_VRTM),
    "etm": ("the embedded topic model ({})", *_ETM),
    "ecrtm": ("ECRTM ({})", *_ECRTM),
    "fastopic": ("FASTopic ({})", *_FASTOPIC),
}
