"""The papers that a methods paragraph cites."""

from dataclasses import dataclass, field

REFERENCES = {
    "Achanta et al., 2012": (
        "Achanta R, Shaji A, Smith K, Lucchi A, Fua P, Süsstrunk S (2012). SLIC superpixels compared to "
        "state-of-the-art superpixel methods. IEEE Transactions on Pattern Analysis and Machine "
        "Intelligence 34(11), 2274–2282."
    ),
    "Albert and Chib, 1993": (
        "Albert JH, Chib S (1993). Bayesian analysis of binary and polychotomous response data. Journal of "
        "the American Statistical Association 88(422), 669–679."
    ),
    "Blei and Frazier, 2011": (
        "Blei DM, Frazier PI (2011). Distance dependent Chinese restaurant processes. Journal of Machine "
        "Learning Research 12, 2461–2488."
    ),
    "Dahl et al., 2017": (
        "Dahl DB, Day R, Tsai JW (2017). Random partition distribution indexed by pairwise information. "
        "Journal of the American Statistical Association 112, 721–732."
    ),
    "DeKraker et al., 2022": (
        "DeKraker J, Haast RAM, Yousif MD, Karat B, Lau JC, Köhler S, Khan AR (2022). Automated hippocampal"
        " unfolding for morphometry and subfield segmentation with HippUnfold. eLife 11, e77945."
    ),
    "Goldsmith et al., 2014": (
        "Goldsmith J, Huang L, Crainiceanu CM (2014). Smooth scalar-on-image regression via spatial "
        "Bayesian variable selection. Journal of Computational and Graphical Statistics 23, 46–64."
    ),
    "Haufe et al., 2014": (
        "Haufe S, Meinecke F, Görgen K, Dähne S, Haynes J-D, Blankertz B, Bießmann F (2014). On the "
        "interpretation of weight vectors of linear models in multivariate neuroimaging. NeuroImage 87, "
        "96–110."
    ),
    "Huang et al., 2013": (
        "Huang L, Goldsmith J, Reiss PT, Reich DS, Crainiceanu CM (2013). Bayesian scalar-on-image "
        "regression with application to association between intracranial DTI and cognitive outcomes. "
        "NeuroImage 83, 210–223."
    ),
    "Kang et al., 2018": (
        "Kang J, Reich BJ, Staicu A-M (2018). Scalar-on-image regression via the soft-thresholded Gaussian "
        "process. Biometrika 105(1), 165–184."
    ),
    "Lee et al., 2021": (
        "Lee CJ, Luo ZT, Sang H (2021). T-LoHo: a Bayesian regularization model for structured sparsity and"
        " smoothness on graphs. Advances in Neural Information Processing Systems 34."
    ),
    "Li et al., 2015": (
        "Li F, Zhang T, Wang Q, Gonzalez MZ, Maresh EL, Coan JA (2015). Spatial Bayesian variable selection"
        " and grouping for high-dimensional scalar-on-image regression. Annals of Applied Statistics 9, "
        "687–713."
    ),
    "Miller and Harrison, 2018": (
        "Miller JW, Harrison MT (2018). Mixture models with a prior on the number of components. Journal of"
        " the American Statistical Association 113(521), 340–356."
    ),
    "Mundlak, 1978": (
        "Mundlak Y (1978). On the pooling of time series and cross section data. Econometrica 46(1), 69–85."
    ),
    "Orbanz and Buhmann, 2008": (
        "Orbanz P, Buhmann JM (2008). Nonparametric Bayesian image segmentation. International Journal of "
        "Computer Vision 77(1), 25–45."
    ),
    "Perman et al., 1992": (
        "Perman M, Pitman J, Yor M (1992). Size-biased sampling of Poisson point processes and excursions. "
        "Probability Theory and Related Fields 92(1), 21–39."
    ),
    "Polson et al., 2013": (
        "Polson NG, Scott JG, Windle J (2013). Bayesian inference for logistic models using Pólya–Gamma "
        "latent variables. Journal of the American Statistical Association 108(504), 1339–1349."
    ),
    "Teo, 2023": (
        "Teo MSX (2023). Bayesian scalar-on-image regression via random image partition models: automatic "
        "identification of regions of interest. PhD thesis, University of Edinburgh."
    ),
    "Vehtari et al., 2021": (
        "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner P-C (2021). Rank-normalization, folding, and "
        "localization: an improved R-hat for assessing convergence of MCMC. Bayesian Analysis 16(2), "
        "667–718."
    ),
    "Watanabe, 2010": (
        "Watanabe S (2010). Asymptotic equivalence of Bayes cross validation and widely applicable "
        "information criterion in singular learning theory. Journal of Machine Learning Research 11, "
        "3571–3594."
    ),
    "Wilson, 1996": (
        "Wilson DB (1996). Generating random spanning trees more quickly than the cover time. Proceedings "
        "of the 28th ACM Symposium on Theory of Computing, 296–303."
    ),
    "Xu et al., 2016": (
        "Xu RYD, Caron F, Doucet A (2016). Bayesian nonparametric image segmentation using a generalized "
        "Swendsen-Wang algorithm. arXiv:1602.03048."
    ),
    "Yao et al., 2018": (
        "Yao Y, Vehtari A, Simpson D, Gelman A (2018). Using stacking to average Bayesian predictive "
        "distributions. Bayesian Analysis 13(3), 917–1007."
    ),
}


@dataclass
class Citations:
    """Writes citations, and remembers them for the list of references."""

    used: set[str] = field(default_factory=set)

    def __call__(self, *keys: str) -> str:
        self.used.update(keys)
        return f" ({'; '.join(keys)})" if keys else ""

    def references(self) -> list[str]:
        """The cited papers, in alphabetical order."""
        return [REFERENCES[key] for key in sorted(self.used)]
