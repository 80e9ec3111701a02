"""A Spark job on this machine alone: it groups and sorts 100,000 rows."""

from pyspark.sql import SparkSession, functions

spark = (
    SparkSession.builder.master("local[2]")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    .config("spark.sql.shuffle.partitions", "2")
    .getOrCreate()
)
rows = spark.range(100_000).withColumn("digit", functions.col("id") % 10)
rows.groupBy("digit").agg(functions.sum("id")).orderBy("digit").show()
spark.stop()
