"""The browser app: it gathers options, calls the library and shows what comes back."""
