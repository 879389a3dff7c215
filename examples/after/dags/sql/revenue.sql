DELETE FROM mart.revenue WHERE day = '{{ ds }}';

INSERT INTO mart.revenue
SELECT day, country, sum(total)
FROM raw.orders
WHERE day = '{{ ds }}'
GROUP BY day, country;
