from . import datasets as datasets  # type: ignore[attr-defined]  # its folder is data_fetchers/
from . import plotting as plotting
from . import priors as priors
from . import simulate as simulate
from .cohort import Cohort as Cohort
from .comparison import Comparison as Comparison
from .comparison import compare as compare
from .consensus import consensus_clustering as consensus_clustering
from .denoising import denoise as denoise
from .errors import InputError as InputError
from .estimators import SIRClassifier as SIRClassifier
from .estimators import SIRRegressor as SIRRegressor
from .estimators.storage import load as load
from .exploration import explore_prior as explore_prior
from .report import write_report as write_report
from .segmentation import segment as segment
from .spaces import Atlas as Atlas
from .spaces import Graph as Graph
from .spaces import Grid as Grid
from .spaces import Joined as Joined
from .spaces import Network as Network
from .spaces import Surface as Surface
from .spaces import Volume as Volume
from .validation import Validation as Validation
from .validation import validate as validate

__version__: str
