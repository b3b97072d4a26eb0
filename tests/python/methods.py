"""The script of the examples in the manual."""

from xgboost import XGBRegressor


def mature(tests, days):
    return tests[tests["age"] >= days]


def boosted():
    return XGBRegressor(
        n_estimators=800, learning_rate=0.04, max_depth=4, subsample=0.8, colsample_bytree=0.6
    )
