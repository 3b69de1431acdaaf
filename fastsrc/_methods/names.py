"""The table of methods. It imports nothing, so that only the method in use is ever loaded."""

# Name: the module, and the public class in it.
METHODS = {
    "screen": ("fastsrc._methods.screen", "Screen"),
    "l1": ("fastsrc._methods.l1", "L1"),
    "omp": ("fastsrc._methods.omp", "OMP"),
    "svm": ("fastsrc._methods.svm", "SVM"),
    "lssvm": ("fastsrc._methods.lssvm", "LSSVM"),
    "linear": ("fastsrc._methods.linear", "Linear"),
    "spread": ("fastsrc._methods.spread", "Spread"),
    "regression": ("fastsrc._methods.regression", "Regression"),
    "trees": ("fastsrc._methods.trees", "Trees"),
    "auto": ("fastsrc._ensembles.auto", "Auto"),
    "blend": ("fastsrc._ensembles.blend", "Blend"),
}
