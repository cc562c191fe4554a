"""The methods that classify one encoder vector a text: `levy-elm` and its BERT baselines."""
