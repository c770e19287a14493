"""A scikit-learn transformer from graphs to their kernel values against the training graphs."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any, Literal, Self

from graphkin.client import Client
from graphkin.errors import InputError, needs_extra
from graphkin.graphs import GraphLike, listed
from graphkin.npy import Array
from graphkin.wire import Reading

with needs_extra("sklearn"):
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted

_KERNEL_PARAMETERS = ("h", "sigma", "form", "normalize", "edge_labels", "bits", "seed")


class GraphKernel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Goes ahead of `SVC(kernel="precomputed")`, or any estimator that takes a kernel matrix.

    `kernel` is a name or a kernel object, and the parameters from `h` to `seed` override it. Those
    left at None take the server's defaults. "auto" is the best kernel for the training graphs, or
    "mdkv" if any of those parameters is set. One that the kernel does not take is ignored.

    The training graphs stay in this object and travel with each request, so the server stores
    nothing, and any server will do after unpickling.

    `fit` sets `kernel_`, the kernel with its calibration fitted on the training graphs.
    """

    def __init__(
        self,
        kernel: str | Mapping[str, Any] = "auto",
        url: str | None = None,
        api_key: str | None = None,
        *,
        h: int | None = None,
        sigma: float | Sequence[float] | Literal["auto"] | None = None,
        form: Literal["gaussian", "laplacian"] | None = None,
        normalize: bool | None = None,
        edge_labels: bool | Literal["native"] | None = None,
        bits: int | None = None,
        seed: int | None = None,
        node_label: str | None = None,
        edge_label: str | None = None,
        node_attributes: str | None = None,
        edge_weight: str | None = None,
        direction: Literal["keep", "ignore", "refuse"] | None = None,
        progress: bool | None = None,
    ) -> None:
        self.kernel = kernel
        self.url = url
        self.api_key = api_key
        self.h = h
        self.sigma = sigma
        self.form = form
        self.normalize = normalize
        self.edge_labels = edge_labels
        self.bits = bits
        self.seed = seed
        self.node_label = node_label
        self.edge_label = edge_label
        self.node_attributes = node_attributes
        self.edge_weight = edge_weight
        self.direction = direction
        self.progress = progress

    def fit(self, X: Iterable[GraphLike], y: object = None) -> Self:
        X = X if isinstance(X, Sized) else list(X)
        graphs = listed(X)
        if graphs is None or graphs == b"[]":
            raise InputError("There are no graphs to fit on.")
        reading = Reading(
            node_label=self.node_label,
            edge_label=self.edge_label,
            node_attributes=self.node_attributes,
            edge_weight=self.edge_weight,
            direction=self.direction,
        )
        with self._client() as client:
            self.kernel_ = client.resolve(graphs, kernel=self._requested_kernel(client), **reading)
        self._graphs, self._reading = graphs, reading
        self._n_features_out = len(X)
        return self

    def transform(self, X: Iterable[GraphLike]) -> Array:
        """A row for each graph, and a column for each training graph."""
        check_is_fitted(self)
        with self._client() as client:
            return client.matrix(X, self._graphs, kernel=self.kernel_, **self._reading)

    def fit_transform(self, X: Iterable[GraphLike], y: object = None) -> Array:
        """Equals `fit(X).transform(X)`, and solves each pair once."""
        self.fit(X)
        with self._client() as client:
            return client.matrix(self._graphs, kernel=self.kernel_, **self._reading)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.dict = True
        return tags

    def _requested_kernel(self, client: Client) -> str | Mapping[str, Any]:
        given = {name: getattr(self, name) for name in _KERNEL_PARAMETERS}
        given = {name: value for name, value in given.items() if value is not None}
        if not given:
            return self.kernel
        named = "mdkv" if self.kernel == "auto" else self.kernel
        kernel = {"name": named} if isinstance(named, str) else dict(named)
        for described in client.kernels():
            if kernel.get("name") in (described["name"], *described["aliases"]):
                kernel |= {name: given[name] for name in given if name in described["parameters"]}
        return kernel

    def _client(self) -> Client:
        return Client(self.url, self.api_key, progress=self.progress)
