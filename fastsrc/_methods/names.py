"""The table of methods. It imports nothing, so that only the method in use is ever loaded."""

# Name: the module, and the public class in it.
METHODS = {
    "screen": ("_methods.screen", "Screen"),
    "l1": ("_methods.l1", "L1"),
    "omp": ("_methods.omp", "OMP"),
    "svm": ("_methods.svm", "SVM"),
    "lssvm": ("_methods.lssvm", "LSSVM"),
    "linear": ("_methods.linear", "Linear"),
    "spread": ("_methods.spread", "Spread"),
    "regression": ("_methods.regression", "Regression"),
    "auto": ("_model_selection.auto", "Auto"),
    "blend": ("_model_selection.blend", "Blend"),
}
