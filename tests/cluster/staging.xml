<staging>
  <reference name="currency" key="code" resync="true"/>

  <lu name="Customer" sourceAvailable="false" decision="fnIIDFCheckExtractFromSourceInd">
    <function name="fnTotals" type="enrichment"><![CDATA[
      DELETE FROM summary;
      INSERT INTO summary (orders, worth, goods, visits, kinds)
      SELECT (SELECT count(*) FROM orders),
             (SELECT decimal_sum(o.total * c.rate) FROM orders o JOIN currency c ON c.code = o.currency),
             (SELECT sum(l.quantity * p.price) FROM orders o
                CROSS JOIN order_line l ON l.order_id = o.id
                CROSS JOIN product p ON p.id = l.product_id),
             (SELECT count(*) FROM (SELECT DISTINCT * FROM visit)),
             (SELECT typeof(id) || typeof(photo) || typeof(balance) || typeof(tags) || typeof(vip)
                     || typeof(nickname) || quote(balance) FROM customer);
    ]]></function>
    <table name="customer" key="id">
      <column name="photo" type="binary"/>
      <column name="balance" type="decimal"/>
      <enrichment function="fnTotals"/>
      <table name="orders" key="id" stored="true" where="status IS NOT 'draft'">
        <link column="customer_id" parent="id"/>
        <table name="order_line" key="order_id line_no" stored="true">
          <link column="order_id" parent="id"/>
          <table name="product" key="id" stored="false">
            <link column="id" parent="product_id"/>
          </table>
        </table>
      </table>
      <table name="visit" key="*" stored="true">
        <link column="customer_id" parent="id"/>
      </table>
      <table name="sponsor" source="customer" key="id" stored="false">
        <link column="id" parent="sponsor_id"/>
      </table>
    </table>
    <localTable name="summary">
      <column name="orders" type="integer"/>
      <column name="worth" type="decimal"/>
      <column name="goods" type="integer"/>
      <column name="visits" type="integer"/>
      <column name="kinds" type="text"/>
    </localTable>
  </lu>

  <lu name="Household" sourceAvailable="false" decision="fnIIDFCheckExtractFromSourceInd">
    <!-- waive root-table: several customers live at one address -->
    <table name="resident" source="customer" key="id" iid="street door"/>
    <localTable name="roll" key="id">
      <column name="id" type="integer"/>
      <population name="all">SELECT id FROM resident</population>
    </localTable>
  </lu>
</staging>
