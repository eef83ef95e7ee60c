"""Values of the printed and the sharp statements to 25 digits, computed independently of this package."""

CASE1 = {
    "p": "1", "q": "1", "r": "10", "w_Gamma": "40", "w_Pi": "20", "h_Pi": "2", "T": "10", "N": "3200",
    "delta": "0.05", "B_W": "10", "B_b": "10", "B_Wt": "10", "B_bt": "10", "B_K": "1", "B_Pi": "1",
    "B_Phi": "1", "eps_y": "0", "varsigma": "0.001", "x_norm": "2", "dt": "0.01",
}  # fmt: skip
ALL_DIFFERENT = {
    "p": "2", "q": "3", "r": "4", "w_Gamma": "48", "w_Pi": "56", "h_Pi": "3", "T": "2.5", "N": "777",
    "delta": "0.01", "B_W": "0.13", "B_b": "0.7", "B_Wt": "0.31", "B_bt": "1.9", "B_K": "1.7", "B_Pi": "2.3",
    "B_Phi": "1.1", "eps_y": "0.02", "varsigma": "0.003", "x_norm": "4.2", "dt": "0.01",
}  # fmt: skip
THEOREM2 = ALL_DIFFERENT | {
    "h_Pi": "2", "L_h": "1.5", "B_beta": "0.8", "C_Gamma": "0.4", "C_Pi": "0.6", "alpha": "10",
}  # fmt: skip
DERIVED = {
    "w_max": "40", "B_max": "10", "T": "10", "N": "3200", "h_Pi": "2", "q": "1", "B_Pi": "1", "B_Phi": "1",
    "B_K": "1", "delta": "0.05", "eps_y": "0",
}  # fmt: skip
LARGE = {"w_max": "1000003", "B_max": "999999.7", "T": "1000000.3", "h_Pi": "1e4", "B_Pi": "1", "B_K": "1"}

VALUES = [
    ("oscillator.lemma6", CASE1, "1.094809698107075071340724e+173728"),
    ("oscillator.lemma7", CASE1, "1.197143270168580966546877e+347452"),
    ("oscillator.lemma8", CASE1, "6528.48"),
    ("oscillator.lemma8_corrected", CASE1, "3264.24"),
    ("oscillator.lemma9", CASE1, "1.427925473792694250612103e+347463"),
    ("oscillator.lemma9_corrected", CASE1, "1.427925473792694250612103e+347463"),
    ("oscillator.Delta", CASE1, "2.325408269060396461983204e+347469"),
    ("oscillator.lemma10", CASE1, "3663761248.158979747626424"),
    ("oscillator.theorem1", CASE1, "165122186.8486242703485429"),
    ("sharp.output_perturbation", CASE1, "1.094453959391536903744873e+173723"),
    ("sharp.output_perturbation_heun", CASE1, "7.666231552164953822201791e+4903"),
    ("oscillator.lemma6", ALL_DIFFERENT, "3178903.357239611350949395"),
    ("oscillator.lemma7", ALL_DIFFERENT, "497554614835.918241986351"),
    ("oscillator.lemma8", ALL_DIFFERENT, "43732.80377856"),
    ("oscillator.lemma8_corrected", ALL_DIFFERENT, "51021.60440832"),
    ("oscillator.lemma9", ALL_DIFFERENT, "1425936128452939945446.581"),
    ("oscillator.lemma9_corrected", ALL_DIFFERENT, "1313368620527126726040.335"),
    ("oscillator.Delta", ALL_DIFFERENT, "1.480545594043736827569999e+27"),
    ("oscillator.lemma10", ALL_DIFFERENT, "46496401.18770418401018614"),
    ("oscillator.theorem1", ALL_DIFFERENT, "240157604.2214837865602959"),
    ("sharp.output_perturbation", ALL_DIFFERENT, "1397268.475606285215338733"),
    ("sharp.output_perturbation_heun", ALL_DIFFERENT, "1392403.284803516138204734"),
    ("oscillator.theorem2", THEOREM2, "160097378.8841995362308858"),
    ("oscillator.theorem1", DERIVED | {"h_Pi": "1e9"}, "3573363047516138659.999596"),
    ("oscillator.theorem1", DERIVED | {"delta": "1e-5000"}, "165122344.9199527962444031"),
    ("oscillator.theorem1", DERIVED | LARGE | {"N": "1e30", "delta": "1e-300"}, "14594795613283889883166.6"),
    (
        "oscillator.Delta",
        LARGE | {"L_Gamma": "1.000005400005e24", "L_layer": "1.0000027e12"},
        "2.854194007722456496771194e+868593914769347412616376549296",
    ),
]
