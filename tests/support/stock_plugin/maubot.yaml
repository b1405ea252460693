maubot: 0.1.0
id: stock
version: 1.0.0
modules: [stock]
main_class: Stock
