"""A scikit-learn transformer from graphs to their kernel values against the training graphs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Self, TypeVar, cast

from graphkin import progress
from graphkin.batch import encode_batch
from graphkin.columns import SentColumns, Server, on_server
from graphkin.errors import InputError, needs_extra
from graphkin.graphs import GraphLike
from graphkin.npy import Array
from graphkin.parameters import check_names, with_parameters
from graphkin.wire import Encoded, Json, Kernel, Reading

with needs_extra("sklearn"):
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted

T = TypeVar("T")

_OWN_PARAMETERS = ("kernel", "url", "api_key", "progress")


class GraphKernel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Goes ahead of `SVC(kernel="precomputed")`, or any estimator that takes a kernel matrix.

    `kernel` is a name or a kernel object. Any parameter that `Client.kernels()` lists may be given
    as a keyword, and overrides it; `base__h` is the `h` of a framework's `base`. Those left at None
    take the server's defaults, and one that this kernel does not take is ignored. "auto" is the
    best kernel for the training graphs, or "mdkv" if any parameter is set.

    With no `url` and no GRAPHKIN_URL, a private server starts on first use and ends with Python.
    The training graphs stay in this object, so any server will do after unpickling.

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
        node_attributes: str | bool | None = None,
        edge_weight: str | None = None,
        direction: Literal["keep", "ignore", "refuse"] | bool | None = None,
        progress: bool | None = None,
        **parameters: Any,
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
        self.set_params(**parameters)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """By scikit-learn's convention, the attributes with no underscore at either end."""
        return {name: value for name, value in sorted(vars(self).items()) if _is_parameter(name)}

    def set_params(self, **parameters: Any) -> Self:
        """Takes any name, since only the server knows them all. `fit` refuses unknown ones."""
        for name in parameters:
            if not _is_parameter(name) or hasattr(type(self), name):
                raise InputError(f"No kernel has the parameter {name!r}.")
        self.__dict__.update(parameters)
        return self

    def fit(self, X: Iterable[GraphLike], y: object = None) -> Self:
        self._fit(X, lambda columns, kernel: (None, columns.resolve(kernel)))
        return self

    def fit_transform(self, X: Iterable[GraphLike], y: object = None) -> Array:
        """Equals `fit(X).transform(X)`, and solves each pair once."""
        return self._fit(X, lambda columns, kernel: columns.square(kernel))

    def transform(self, X: Iterable[GraphLike]) -> Array:
        """A row for each graph, and a column for each training graph."""
        check_is_fitted(self)
        rows, _ = encode_batch(X, self._reading)

        def work(server: Server) -> Array:
            with server.columns(self._graphs, self._reading, self._shows_progress()) as columns:
                return columns.against(rows, self.kernel_)

        return on_server(self.url, self.api_key, work)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "kernel_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.dict = True
        return tags

    def _fit(
        self, X: Iterable[GraphLike], ask: Callable[[SentColumns, Kernel], tuple[T, Json]]
    ) -> T:
        """Changes nothing if it fails."""
        reading, _ = self._split_parameters()
        graphs, count = (Encoded(), 0) if X is None else encode_batch(X, reading)
        if not count:
            raise InputError("There are no graphs to fit on.")

        def work(server: Server) -> tuple[T, Json]:
            kernel = self._requested_kernel(server)
            with server.columns(graphs, reading, self._shows_progress()) as columns:
                return ask(columns, kernel)

        result, self.kernel_ = on_server(self.url, self.api_key, work)
        self._graphs, self._reading, self._n_features_out = graphs, reading, count
        return result

    def _split_parameters(self) -> tuple[Reading, Json]:
        """Into how to read graphs, and the kernel's. `direction` and `node_attributes` are both:
        an option for reading is a text, and the kernel's switch of that name is a boolean."""
        reading, kernel = {}, {}
        for name, value in self.get_params().items():
            if name in Reading.__annotations__ and isinstance(value, str):
                reading[name] = value
            elif value is not None and name not in _OWN_PARAMETERS:
                kernel[name] = value
        return cast(Reading, reading), kernel

    def _requested_kernel(self, server: Server) -> Kernel:
        _, given = self._split_parameters()
        if not given:
            return self.kernel or "auto"
        check_names(given, server.kernels())
        for name, value in given.items():
            if isinstance(value, GraphKernel):
                given[name] = value._requested_kernel(server)
        kernel = "mdkv" if self.kernel in ("auto", None) else self.kernel
        return cast(Kernel, with_parameters(kernel, given, server.kernels()))

    def _shows_progress(self) -> bool:
        return progress.is_watched() if self.progress is None else self.progress


def _is_parameter(name: str) -> bool:
    return name == name.strip("_")
