"""The same product across shops: by GTIN, then brand and MPN, then text, unless an admin says."""
