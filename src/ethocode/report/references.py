"""The papers that the methods paragraphs cite."""

REFERENCES = {
    "maye": "Maye A, Hsieh C, Sugihara G, Brembs B (2007). Order in spontaneous behavior. "
    "PLoS ONE 2:e443.",
    "miller": "Miller GA (1955). Note on the bias of information estimates. In: Information "
    "Theory in Psychology, 95-100.",
    "montemurro": "Montemurro MA, Senatore R, Panzeri S (2007). Tight data-robust bounds to mutual "
    "information combining shuffling and model selection techniques. Neural Comput 19:2913.",
    "nemenman": "Nemenman I, Shafee F, Bialek W (2002). Entropy and inference, revisited. "
    "Adv Neural Inf Process Syst 14.",
    "nichols": "Nichols TE, Holmes AP (2002). Nonparametric permutation tests for functional "
    "neuroimaging: a primer with examples. Hum Brain Mapp 15:1.",
    "panzeri": "Panzeri S, Treves A (1996). Analytical estimates of limited sampling biases in "
    "different information measures. Network 7:87.",
    "rescorla": "Rescorla RA, Wagner AR (1972). A theory of Pavlovian conditioning. In: Classical "
    "Conditioning II, 64-99.",
    "ross": "Ross BC (2014). Mutual information between discrete and continuous data sets. "
    "PLoS ONE 9:e87357.",
    "schreiber": "Schreiber T, Schmitz A (1996). Improved surrogate data for nonlinearity tests. "
    "Phys Rev Lett 77:635.",
    "sugihara": "Sugihara G (1994). Nonlinear forecasting for the classification of natural time "
    "series. Phil Trans R Soc Lond A 348:477.",
}
