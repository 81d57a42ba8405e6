"""How a style reads text. `StyleModel` is the protocol, for the editor's styles and for the user's classifiers."""
