from .behaviour import spontaneous as spontaneous
from .known_truth import demo as demo
from .population_decoding import decode as decode
from .rates import rate as rate
from .stimulus_information import information as information
from .training import learn as learn
