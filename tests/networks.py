"""Built-in networks by name."""

from topicpiece.models.registry import model_spec
from topicpiece.training.network import Sizes

NEURAL_MODELS = ("prodlda", "combined_tm", "zeroshot_tm")
NEURAL_BASELINES = ("sawetm", "ntsntm", "vrtm")
EMBEDDED = ("etm", "ecrtm", "fastopic")
# With these, a few epochs find the planted topics word for word.
QUICK = {"start": "clusters", "recovery": "attribution"}
QUICK_FLAGS = ("--start", "clusters", "--recovery", "attribution")


def build(name, tokens, topics, embedding=0, values=0, **options):
    return model_spec(name).build(Sizes(tokens, topics, embedding, values), options)


def loss_of(network, batch):
    return sum(network.loss(batch).values())
