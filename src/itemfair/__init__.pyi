# The public names, for type checkers and for the lazy loader.
from .api.analyze import analyze as analyze
from .api.calibrate import Calibration as Calibration
from .api.calibrate import calibrate as calibrate
from .api.dif import dif as dif
from .api.load import load as load
from .api.match import match as match
from .api.read import read as read
from .api.replicate import replicate as replicate
from .api.results.analysis import AnalysisResult as AnalysisResult
from .api.results.dif import DifResult as DifResult
from .api.results.match import MatchResult as MatchResult
from .api.validate import validate as validate
from .batch.plan import plan as plan
from .batch.record import save_spec as save_spec
from .batch.run import run as run
from .data.study import Study as Study
from .errors import InputError as InputError
from .errors import ItemfairError as ItemfairError
from .matching.full import full_match as full_match
from .messages import Notice as Notice
from .simulation.design import simulate as simulate

__version__: str
