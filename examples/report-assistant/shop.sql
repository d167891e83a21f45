-- Made-up orders, and a role that can only read them. Load this into an empty database.

create table orders (
  id integer generated always as identity primary key,
  placed_on date not null,
  region text not null,
  total_usd numeric(10, 2) not null,
  refunded boolean not null
);

insert into orders (placed_on, region, total_usd, refunded) values
  ('2025-01-09', 'north', 1200.00, false),
  ('2025-01-21', 'south', 640.50, false),
  ('2025-02-03', 'north', 310.25, false),
  ('2025-02-17', 'south', 980.00, true),
  ('2025-03-05', 'west', 2150.00, false),
  ('2025-03-31', 'south', 415.00, false),
  ('2025-04-01', 'north', 770.00, false),
  ('2025-05-12', 'west', 1325.75, false),
  ('2025-06-24', 'south', 505.00, false);

create role shop_reader login password 'example';
grant select on orders to shop_reader;
