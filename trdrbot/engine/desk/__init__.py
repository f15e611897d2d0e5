"""The seats that form views, their sources, and the models behind them."""
