jobs:
  price:
    name: Espresso machine
    schedule: every 2h
    watch:
      url: https://shop.example.com/espresso-machine
      select: .price
      below: 400
    # Shops have bad minutes. Alert only when three checks in a row fail.
    alertAfter: 3

  stock:
    name: Grinder in stock
    schedule: every 30m
    watch:
      url: https://shop.example.com/grinder
      select: "#availability"
