from .adapters import BoxActions as BoxActions
from .adapters import DiscreteActions as DiscreteActions
from .adapters import TimePrice as TimePrice
from .chamber import Chamber as Chamber
from .equations import LatencyLaw as LatencyLaw
from .schedules import Schedule as Schedule
