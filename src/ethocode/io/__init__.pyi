from .neurons import Neurons as Neurons
from .neurons import read_neurons as read_neurons
from .repeats import Repeats as Repeats
from .repeats import read_repeats as read_repeats
from .results import load_results as load_results
from .spike_tables import Columns as Columns
from .traces import Behaviour as Behaviour
from .traces import read_traces as read_traces
