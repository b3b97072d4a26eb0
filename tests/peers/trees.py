"""Writes what scikit-learn and XGBoost predict where no chance is involved, for the trees plugin's tests.

python tests/peers/trees.py > plugins/trees/src/peers.csv
"""

import numpy as np
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

random = np.random.default_rng(0)
x = random.integers(0, 20, size=(80, 3)).astype(float)
y = np.round(x[:, 0] * np.sqrt(x[:, 1]) + 10 * np.sin(x[:, 2]) + random.normal(size=80), 3)

boosting = dict(n_estimators=20, learning_rate=0.3, max_depth=3, base_score=y.mean(), tree_method="hist")
peers = {
    "tree": DecisionTreeRegressor(max_depth=5, min_samples_split=9, min_samples_leaf=3),
    "boosting": XGBRegressor(**boosting),
    "penalised": XGBRegressor(**boosting, reg_lambda=3, reg_alpha=2, gamma=30, min_child_weight=4),
}
print(",".join(["a", "b", "c", "y", *peers]))
for row in np.column_stack([x, y, *(peer.fit(x, y).predict(x) for peer in peers.values())]):
    print(",".join(f"{number:.7g}" for number in row))
