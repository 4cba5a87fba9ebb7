"""Turn documents into products and tables. See docs/reference/mapping.md and tables.md."""

from typing import TYPE_CHECKING

from dtd.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from mapper.convert.products import read_products
    from mapper.convert.read_tables import read_tables
    from mapper.products.mapping import MappingError
    from mapper.products.mapping_file import load_mapping
    from mapper.products.product import Product
    from mapper.products.product_xml import product_dtd
    from mapper.tables.data_table import DataTable
else:
    __getattr__ = lazy_exports(
        __name__,
        read_products="convert.products",
        read_tables="convert.read_tables",
        DataTable="tables.data_table",
        MappingError="products.mapping",
        load_mapping="products.mapping_file",
        Product="products.product",
        product_dtd="products.product_xml",
    )

__all__ = [
    "DataTable",
    "MappingError",
    "Product",
    "load_mapping",
    "product_dtd",
    "read_products",
    "read_tables",
]
