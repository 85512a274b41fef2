"""Maps and charts as pictures. These modules import Matplotlib, so tools import them only when they run."""
