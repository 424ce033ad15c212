from .behaviour import spontaneous as spontaneous
from .known_truth import demo as demo
from .stimulus_information import information as information
from .training import learn as learn
