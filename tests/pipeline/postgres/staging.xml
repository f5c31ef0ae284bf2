<!-- shop.sql as three LUs. The harness removes each <column> where messages carry their schemas. -->
<staging>
  <lu name="Customer" sourceAvailable="false">
    <table name="customer" key="id">
      <column name="born" type="date"/>
      <column name="joined" type="timestamp" unit="us"/>
      <column name="calls_at" type="time" unit="us"/>
      <column name="balance" type="decimal"/>
      <column name="profile" type="json"/>
      <column name="photo" type="binary"/>
      <table name="orders" key="id">
        <link column="customer_id" parent="id"/>
        <column name="total" type="decimal" encoding="base64" scale="2"/>
        <column name="rate" type="decimal" encoding="base64" scale="10"/>
        <column name="placed" type="timestamp" unit="ms"/>
        <table name="order_line" key="order_id line_no">
          <link column="order_id" parent="id"/>
          <table name="product" key="id">
            <link column="id" parent="product_id"/>
            <column name="price" type="decimal" encoding="base64" scale="2"/>
            <column name="sale_days" type="date"/>
          </table>
        </table>
      </table>
      <table name="ticket" key="id">
        <link column="customer_id" parent="id"/>
        <column name="refunds" type="decimal" encoding="base64" scale="2"/>
      </table>
    </table>
  </lu>
  <lu name="Product" sourceAvailable="false">
    <table name="product" key="id">
      <column name="price" type="decimal" encoding="base64" scale="2"/>
      <column name="sale_days" type="date"/>
      <table name="order_line" key="order_id line_no">
        <link column="product_id" parent="id"/>
      </table>
    </table>
  </lu>
  <!-- The harness adds a row to learn when a store has caught up. -->
  <lu name="Checkpoint" sourceAvailable="false">
    <table name="checkpoint" key="id"/>
  </lu>
</staging>
