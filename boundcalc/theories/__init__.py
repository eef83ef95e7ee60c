"""The built-in theories. Each holds declarations only, written with the public interface."""
